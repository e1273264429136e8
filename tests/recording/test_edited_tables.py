from pathlib import Path

import pytest

from aetherjudge.core.corpus.storage import read_corpus
from aetherjudge.io.written import LIST

MINE = Path("corpora/mine")


def tables(folder):
    return {path.name: path.read_bytes() for path in (MINE / folder).iterdir()}


@pytest.mark.parametrize("listed", [True, False])
@pytest.mark.parametrize("edited", [True, False])
def test_only_unedited_tables_follow_the_frames(record, fights, listed, edited):
    record(fights[0])
    if not listed:
        (MINE / LIST).unlink()
    if edited:
        for name in ("observed/actions.csv", "sightings.csv"):
            with (MINE / name).open("a") as file:
                file.write("MY EDIT\n")
    before = tables("observed")
    record(fights[1])
    assert (tables("observed") == before) == edited
    assert any("has your edits" in each for each in record.said) == edited
    assert (MINE / "observed-new").exists() == (MINE / "edited").exists() == edited
    if edited:
        assert tables("observed-new")["monsters.csv"] != before["monsters.csv"]
        assert tables("edited")["sightings-1.csv"].endswith(b"MY EDIT\n")


def test_a_recording_keeps_the_tables_that_it_was_read_with(record, fights):
    record(fights[0])
    record(fights[1], content=MINE / "observed")
    assert tables(read_corpus(MINE).manifest.tables).keys() == tables("observed").keys()
