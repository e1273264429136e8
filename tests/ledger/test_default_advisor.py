"""Which engine advises in a folder whose ledger has promoted none."""

import json
from pathlib import Path

import pytest

from aetherjudge.core.catalogue import DEFAULT_ADVISOR, DEFAULT_GAME
from aetherjudge.judge.ledger.events import Closed
from aetherjudge.judge.ledger.kinds import is_champion
from aetherjudge.judge.ledger.ledger import Ledger, read_ledger

CHECKOUT = Path(__file__).parents[2]


def test_it_is_the_one_that_the_shipped_ledger_promoted():
    assert read_ledger(CHECKOUT).champion("advisor", DEFAULT_GAME).key == DEFAULT_ADVISOR


def test_an_empty_folder_advises_with_it_and_benches_against_the_beam(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    advice = json.loads(cli("advise", CHECKOUT / "tests/formats/v1/state.json", "--json").out)
    assert advice["engine"] == json.loads(cli("engines", "--json").out)["advisor"] == DEFAULT_ADVISOR
    assert read_ledger(tmp_path).production("bench") == "beam"


def test_a_ledger_that_rejected_it_advises_with_the_beam(monkeypatch):
    monkeypatch.setattr(Ledger, "status", lambda *_: "rejected")
    assert Ledger([]).production("advisor") == "beam"


@pytest.mark.parametrize(("surface", "promotes"), [("advisor", True), ("bench", False)])
def test_beating_it_promotes_only_for_advice(surface, promotes):
    closed = (each for each in read_ledger(CHECKOUT).events(Closed) if each.slice == "thrifty")
    assert is_champion(Ledger([]), next(closed).candidate, surface, DEFAULT_GAME, "beam") == promotes
