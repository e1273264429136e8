import difflib

import pytest
from golden.transcripts import FOLDER, NAMES, transcript


def diff(name, **switches):
    kept = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    played = transcript(name, **switches).splitlines()
    return list(difflib.unified_diff(kept, played, f"{name}.txt", "as played now", lineterm=""))


@pytest.mark.parametrize("name", NAMES)
def test_a_fight_plays_as_its_transcript(name):
    if lines := diff(name):
        remedy = "If this change is meant, run: python tests/golden/transcripts.py"
        pytest.fail("\n".join([*lines[:60], remedy]), pytrace=False)


def test_no_transcript_is_left_unchecked():
    assert sorted(path.stem for path in FOLDER.glob("*.txt")) == sorted(NAMES)


def test_a_rule_change_shows_as_a_readable_diff():
    changes = [line for line in diff("game-late", shielded_damage_corrupts=True)[2:] if line[0] in "+-"]
    assert changes
    assert all("corruption" in line.lower() for line in changes)
