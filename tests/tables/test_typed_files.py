"""Slices, rules, corpora and captures, as people type and save them."""

import json
import os
import tomllib

import pytest
import toy_game
from toy_slices import CHECKOUT

from aetherjudge.aethermancer.combat.rules import load_rules
from aetherjudge.aethermancer.fidelity.capture import read_capture
from aetherjudge.core.corpus.storage import read_corpus, write_corpus
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.io.settings import read_toml, toml_text
from aetherjudge.study.slices import read_slice

CLEAN = """kind = "paired"
title = "Café"
question = "Is x = TRUE, or x = 0,5"
baseline = "beam"
candidate = "beam-rerank-v1"
rules = "paper"
budget_seconds = 1.5
seeds = 2
world = "sampled"
cells = [{ name = "a", parameters = { Mine = " 0,5", w = 0.5, v = [1,2] }, rules = { round_cap = 9 } }]

[corpora]
design = "design"

[criteria]
rule = "standard"
promotion = true
alpha = 0.025
"""


def plan(folder, text, encoding="utf-8"):
    (folder / "slices").mkdir(exist_ok=True)
    (folder / "slices" / "1.toml").write_bytes(text.encode(encoding))
    return read_slice(folder, "1").plan


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ('kind = "paired"', 'Kind = "PAIRED "'),
        ("[criteria]\nrule", "[Criteria]\nRULE"),
        ("budget_seconds", "Budget-Seconds"),
        ('"sampled"', '" Sampled"'),
        ('"paper"', '"Paper"'),
        ("round_cap", "Round_Cap"),
        ('"design"', '"design\xa0"'),
        ('"standard"', "“standard”"),
        ("promotion = true", "promotion\xa0=\xa0TRUE"),
        ("promotion = true", 'promotion = "True"'),
        ("0.025", "0,025 # strict"),
        ("w = 0.5", "w = 0,5"),
        ("1.5", '"1,5"'),
        ("seeds = 2", 'seeds = "2"'),
        ("\n", " \r\n\r\n"),
    ],
)
def test_a_slip_gives_the_clean_plan_and_its_hash(tmp_path, clean, typed):
    expected, found = plan(tmp_path, CLEAN), plan(tmp_path, CLEAN.replace(clean, typed), "cp1252")
    assert (found, digest(found.meaning())) == (expected, digest(expected.meaning()))
    assert (found.criteria.alpha, found.question) == (0.025, "Is x = TRUE, or x = 0,5")
    assert found.cells[0].parameters == {"Mine": " 0,5", "w": 0.5, "v": [1, 2]}


@pytest.mark.parametrize(
    ("clean", "typed", "message"),
    [
        ("1.5", "1,500", "line 7.*ambiguous"),
        ('"sampled"', "sampled", "line 9.*put text in quotes"),
        ('"design"', r'"C:\corpora"', "line 13.*backslash"),
        ("seeds = 2", "seeds = 2\nSeeds = 3", "seeds is given twice"),
        ("seeds = 2", "follows = [4.10]", "follows.0: should be text; write it in quotes"),
        ("seeds = 2", "seeds = " + "9" * 5000, "not valid TOML"),
        ("seeds = 2", "seeds = " + "[" * 100_000, "limit is 32 levels"),
        ("seeds = 2", '"a".' * 100_000 + "b = 1", "limit is 32 levels"),
        ("seeds = 2", "#" * 2**20, "limit of 1 MB"),
        (CLEAN, "\n", "is empty"),
    ],
    ids=lambda value: value[:16],
)
def test_what_cannot_be_mended_is_named_with_its_fix(tmp_path, clean, typed, message):
    with pytest.raises(InputError, match=message):
        plan(tmp_path, CLEAN.replace(clean, typed))


def test_a_mended_file_can_be_edited_as_toml(tmp_path):
    (tmp_path / "t").write_text("a\xa0= TRUE # kept\nb = 0,5\n", encoding="utf-8")
    assert toml_text(tmp_path / "t") == "a = true # kept\nb = 0.5\n"


def test_valid_toml_keeps_its_meaning(tmp_path):
    text = 'a = """x "= TRUE\n= 0,5\n“\xa0”""""\n' + "b = '''it's\n= 0,5\n''' # it's\nc = { d = 1,2 = 3 }\n"
    (tmp_path / "t").write_text(text, encoding="utf-8")
    assert read_toml(tmp_path / "t") == tomllib.loads(text)


def test_a_rules_file_gives_the_clean_rules(tmp_path):
    (tmp_path / "r").write_text('Preset = "PAPER"\nInitiative = FALSE\naffliction_pool = ["Burn "]', "utf-16")
    clean = {"preset": "paper", "initiative": False, "affliction_pool": ["burn"]}
    assert load_rules(tmp_path / "r") == load_rules(clean) != load_rules("paper")


def test_a_corpus_keeps_its_hash_in_other_letter_case(tmp_path):
    written = write_corpus(tmp_path, toy_game.snapshots(2), provenance="synthetic")
    for path in tmp_path.iterdir():
        text = path.read_text().replace('"id"', '"ID"').replace('"synthetic"', '"Synthetic "')
        path.write_text(text.replace('"format_version": 1', '"Format_Version": "1"'))
    assert read_corpus(tmp_path) == written


def test_a_capture_keeps_its_digest_in_other_letter_case(tmp_path):
    state = read_corpus(CHECKOUT / "corpora" / "design").snapshots[0].state
    clean = json.dumps({"provenance": "live", "combat": "c", "state": state, "moves": None, "next": state})
    (tmp_path / "a").write_text(clean)
    (tmp_path / "b").write_text(clean.replace('"fire"', '" Fire"').replace('"hp"', '"HP"'), "utf-16")
    assert read_capture(tmp_path / "b").digest == read_capture(tmp_path / "a").digest


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
@pytest.mark.parametrize("read", [read_toml, read_capture, lambda path: read_corpus(path.parent)])
def test_a_pipe_is_refused_without_waiting(tmp_path, read):
    os.mkfifo(tmp_path / "manifest.json")
    with pytest.raises(InputError, match="a device or a pipe"):
        read(tmp_path / "manifest.json")
