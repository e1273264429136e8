"""Which engine advises in a folder whose ledger has promoted none."""

import json
from pathlib import Path

import pytest

from aetherjudge.core.catalogue import DEFAULT_ADVISOR, DEFAULT_GAME
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.judge.ledger.chain import writing
from aetherjudge.judge.ledger.kinds import after_verdict, is_champion
from aetherjudge.judge.ledger.ledger import Ledger, read_ledger

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def thrifty():
    """The verdict in which it beat the beam on the bench."""
    return read_ledger(CHECKOUT).verdict("thrifty")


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


def test_it_alone_is_listed_in_production_for_advice(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    listed = cli("engines", "--json").json["engines"]
    assert [each["key"] for each in listed if each["advisor_kind"] == "production"] == [DEFAULT_ADVISOR]


def test_a_lost_bench_does_not_burn_it(thrifty):
    assert after_verdict(Ledger([]), thrifty.model_copy(update={"verdict": "REJECT"})) == []


def test_the_beam_advises_once_it_has_beaten_it(thrifty, tmp_path):
    swapped = {"candidate": thrifty.baseline, "baseline": thrifty.candidate, "surface": "advisor"}
    with writing(tmp_path) as append:
        append(after_verdict(Ledger([]), thrifty.model_copy(update=swapped)))
    assert read_ledger(tmp_path).advisor() == ("beam", EngineSpec("beam"))


def test_a_variant_that_only_the_bench_promoted_does_not_advise(thrifty, tmp_path):
    variant = thrifty.candidate.model_copy(update={"parameters": {"safe": -1}})
    with writing(tmp_path) as append:
        append(after_verdict(Ledger([]), thrifty.model_copy(update={"candidate": variant})))
    assert read_ledger(tmp_path).production("bench") == DEFAULT_ADVISOR
    assert read_ledger(tmp_path).advisor() == (DEFAULT_ADVISOR, EngineSpec(DEFAULT_ADVISOR))


@pytest.mark.parametrize(("surface", "promotes"), [("advisor", True), ("bench", False)])
def test_beating_it_promotes_only_for_advice(thrifty, surface, promotes):
    assert is_champion(Ledger([]), thrifty.candidate, surface, DEFAULT_GAME, "beam") == promotes
