from pathlib import Path

import polars as pl
import pytest

from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.study.audits.audit import audit_finding, run_audit

NARROW = {"widths": [4], "inner_widths": [4], "tail_rounds": 0}


def audit(**settings):
    snapshots = find_corpus("design", Path(__file__).parents[2]).snapshots[::25]
    corpus = Corpus.of("sample", snapshots, provenance="synthetic")
    return run_audit("headroom", Aethermancer(), corpus, oracle_parameters=NARROW, **settings)


def test_a_weak_baseline_leaves_room_and_the_oracle_plays_only_its_defeats():
    frame = audit(baseline="random", engine="beam", parameters=NARROW, search_one_in=2)
    assert frame["oracle_lost"].is_not_null().to_list() == frame["lost"].to_list()
    assert frame["search_lost"].is_not_null().to_list() == [row % 2 == 0 for row in range(frame.height)]
    figures = audit_finding("headroom", frame).figures
    assert min(figures["net_saved_by_search"], figures["saved_by_oracle"]) > 0


def test_an_engine_meets_the_same_luck_as_itself_and_saves_nothing():
    frame = audit(baseline="heuristic-baseline", engine="heuristic-baseline")
    assert frame["lost"].to_list() == frame["search_lost"].to_list()
    figures = audit_finding("headroom", frame).figures
    assert figures["net_saved_by_search"] == 0
    assert "net_saved_by_search_high" not in figures


def test_the_net_share_pays_for_defeats_caused_and_leaves_out_trials_not_searched():
    kinds = [(True, False, False)] * 3 + [(True, True, True)] * 7 + [(False, True, None)]
    kinds += [(False, False, None)] * 5 + [(True, None, False)] * 2
    frame = pl.DataFrame(kinds, ["lost", "search_lost", "oracle_lost"], orient="row").with_columns(
        combat=pl.int_range(pl.len()) % 6, steps=1, search_steps=50, oracle_steps=20
    )
    figures = audit_finding("headroom", frame).figures
    assert figures["saved_by_search"] == pytest.approx(3 / 10)
    assert figures["net_saved_by_search"] == pytest.approx(2 / 10)
    assert figures["net_saved_by_search_low"] < 2 / 10 < figures["net_saved_by_search_high"]
    assert figures["saved_by_oracle"] == pytest.approx(5 / 12)
    assert "n/a" in audit_finding("headroom", frame.filter(lost=False)).sentences[0]
