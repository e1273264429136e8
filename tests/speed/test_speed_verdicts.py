"""The time to a verdict."""

from pathlib import Path

import pytest

from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.speed.results import SliceTime, Speed, Verdicts
from aetherjudge.aethermancer.speed.sharing import measure_sharing
from aetherjudge.aethermancer.speed.tables import sharing_table, verdict_table
from aetherjudge.aethermancer.speed.targets import targets
from aetherjudge.aethermancer.speed.verdicts import measure_verdicts
from aetherjudge.aethermancer.speed.workload import speed_corpus
from aetherjudge.core.corpus.model import Corpus

STORED = Speed.read(Path(__file__).parents[1] / "formats/v1/reports/speed")
WHOLE = SliceTime(
    baseline="a", candidate="b", cells=1, verdict="OK", pairs=420, combats=400, combats_played=400,
    wall_seconds=10, play_seconds=6, notebook_seconds=1,
)  # fmt: skip


def with_early(**changes):
    verdicts = Verdicts(sweep=WHOLE, with_looks=WHOLE.model_copy(update=changes), without_looks=WHOLE)
    return STORED.model_copy(update={"verdicts": verdicts})


@pytest.mark.parametrize(
    ("verdict", "played", "status"),
    [("OK", 200, "met"), ("OK", 240, "short"), ("INCONCLUSIVE", 80, "not measured")],
)
def test_only_a_pass_on_half_the_combats_meets_the_target(verdict, played, status):
    assert targets(with_early(verdict=verdict, combats_played=played))[-1].status == status


def test_the_table_splits_the_time_and_sets_the_looks_against_playing_all():
    table = verdict_table(with_early(combats_played=160, pairs=180, wall_seconds=7, play_seconds=3))
    assert table.rows[1][1:] == ("OK", "160 of 400", "180", "7.0", "3.0", "1.0", "3.0")
    assert "70% of the time of playing it whole, and 50% of the time at play" in table.legend
    assert verdict_table(STORED) is None


@pytest.mark.slow
@pytest.mark.soak
def test_real_slices_are_timed_and_leave_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("aetherjudge.aethermancer.speed.verdicts._DESIGN_COMBATS", 2)
    found = measure_verdicts(Aethermancer(), sweep=3, win=4)
    assert (found.sweep.cells, found.sweep.pairs) == (3, 3 * (2 + 3))
    assert (found.without_looks.pairs, found.without_looks.combats_played) == (2 + 4, 4)
    assert min(found.sweep.play_seconds, found.sweep.notebook_seconds, found.sweep.other_seconds) > 0
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
def test_a_sweep_makes_the_same_moves_and_steps_with_shared_searches():
    corpus = speed_corpus(Aethermancer(), 2)
    sharing = measure_sharing(Corpus.of("few", corpus.snapshots[:4], provenance="synthetic"))
    rows = sharing_table(STORED.model_copy(update={"sharing": sharing})).rows
    assert [(moves, shared == unshared != "n/a") for _, moves, shared, unshared, *_ in rows] == [
        ("same", True)
    ] * 4
