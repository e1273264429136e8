import os
from dataclasses import replace

import polars as pl
import pytest
import toy_game
from polars.testing import assert_frame_equal
from toy_slices import CHECKOUT

from aetherjudge import Audit, EngineSpec, InputError, find_corpus, run_audit
from aetherjudge.core.catalogue import AUDITS
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.study.audits import splitting
from aetherjudge.study.audits.audit import find_audit
from aetherjudge.study.audits.splitting import is_exact, offset_of, parts_of

DUEL = "toy_game:Duel"
NARROW = {"widths": [4], "inner_widths": [4]}
SETTINGS = {
    "stability": {"factors": [0.5]},
    "headroom": {"engine": "beam-dither", "oracle_parameters": NARROW, "seeds": 3, "search_one_in": 2},
    "outcome-telemetry": {"engine": "beam-dither"},
}


def duels(combats):
    """A snapshot for each letter, which names its combat."""
    snapshots = zip(toy_game.snapshots(len(combats), 1, 0), combats, strict=True)
    return Corpus.of(
        "duels", (replace(each, combat=name) for each, name in snapshots), provenance="synthetic"
    )


def ragged(game, corpus):
    """Combat a has no rows, and b's alone would give other types than the whole."""
    return [
        {"n": number, "half": 1 if each.combat == "b" else 0.5, "note": None if each.combat == "b" else "x"}
        for number, each in enumerate(corpus.snapshots, offset_of(corpus))
        if each.combat != "a"
    ]


def calls(game, corpus):
    return [{"snapshots": len(corpus.snapshots), "process": os.getpid()}]


@pytest.fixture
def eager(monkeypatch):
    """All but the first part go to workers."""
    monkeypatch.setattr(splitting, "WORTH_WORKERS_SECONDS", 0)
    monkeypatch.setattr(splitting, "_TRIAL_SECONDS", 0)


def test_no_cut_parts_a_combat_or_changes_the_order():
    parts = list(parts_of(toy_game.Duel(), duels("aabcbdee")))
    assert ["".join(each.combat for each in part.snapshots) for part in parts] == ["aa", "bcb", "d", "ee"]
    assert [part.offset for part in parts] == [0, 2, 5, 6]


@pytest.mark.parametrize("combats", ["abbc", "aa", "acb"])
def test_parts_join_into_the_frame_of_the_whole(combats):
    audit = Audit(ragged, "Ragged", split=True)
    assert_frame_equal(*(run_audit(audit, DUEL, duels(combats), workers=count) for count in (1, 2)))


def test_a_short_audit_starts_no_worker():
    frame = run_audit(Audit(calls, "Calls", split=True), DUEL, duels("abc"), workers=2)
    assert frame["process"].to_list() == [os.getpid()] * 3


def test_an_audit_that_declares_nothing_sees_the_whole_corpus(eager):
    assert run_audit(calls, DUEL, duels("abc"), workers=2).rows() == [(3, os.getpid())]


def test_no_workers_is_refused():
    with pytest.raises(InputError, match="workers: is 0"):
        run_audit(calls, DUEL, duels("a"), workers=0)


class Steady(toy_game.Greedy):
    repeatable = True


@pytest.mark.parametrize(
    ("key", "parameters", "kept", "built_anew"),
    [
        ("beam", {}, True, True),
        ("beam-rerank-v1", {}, True, True),
        ("beam-rerank-v1", {"base": "beam-dither"}, False, True),
        ("beam-rerank-v1", {"base": "toy_game:Greedy"}, False, False),
        ("beam-debt-v1", {}, False, True),
        ("random", {}, False, True),
        ("toy_game:Greedy", {}, False, False),
        (f"{__name__}:Steady", {}, True, True),
    ],
)
def test_an_engine_that_may_remember_keeps_an_audit_whole(key, parameters, kept, built_anew):
    engines = [EngineSpec(key, parameters)]
    assert (is_exact("if-repeatable", engines), is_exact(True, engines)) == (kept, built_anew)


@pytest.mark.slow
def test_a_long_audit_goes_to_workers(eager):
    frame = run_audit(Audit(calls, "Calls", split=True), DUEL, duels("abbccc"), workers=2)
    here = pl.col("process") == os.getpid()
    assert frame.select("snapshots", here).rows() == [(1, True), (2, False), (3, False)]


@pytest.mark.slow
@pytest.mark.parametrize("name", AUDITS)
def test_a_shipped_audit_gives_the_same_frame_split(name, eager, capsys):
    design = find_corpus("design", CHECKOUT).snapshots
    kept = list(dict.fromkeys(each.combat for each in design))[:4]
    corpus = Corpus.of("few", (each for each in design if each.combat in kept), provenance="synthetic")
    whole, split = (
        run_audit(name, "aethermancer", corpus, workers=count, **SETTINGS.get(name, {})) for count in (1, 2)
    )
    assert f"{find_audit(name).title}: 100%" in capsys.readouterr().err
    assert whole.height
    assert (split.schema, split.write_json()) == (whole.schema, whole.write_json())
