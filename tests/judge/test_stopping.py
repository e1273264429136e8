from dataclasses import replace

import numpy as np
import pytest
from scipy import special

from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Cell, Evidence, OpenDrift, PlannedLook, Run, Signal, UnitCost
from aetherjudge.judge.ladder import judge
from aetherjudge.judge.standard import cost_level, replay_level
from aetherjudge.judge.stopping import why_stop
from aetherjudge.stats.sequential import futility_bounds, last_level, level_after, look_sizes, spending

WIN, LEVEL, LOSS = [1, 0, 0, 1, -1, 1, 0, 0, 0, 0], [1, 0, 0, -1], [-1, -1, 0, 1, -1]
CLEAR = [1, 1, 0, 1]
SIZES = look_sizes(500)
STANDARD = Criteria()


def run(pattern, clusters, guard=None, **rest):
    def signal(measure, totals):
        return Signal(measure, np.resize(np.array(totals, float), clusters), np.ones(clusters, int))

    guards = [signal("defeats_saved", guard)] if guard else []
    return Run("there", signal("score", pattern), clusters, guards, **rest)


def played(cell, clusters=500, criteria=STANDARD, more=lambda seen: {}, sound=lambda seen: None):
    """The verdict, the clusters that it took, and why it stopped. `cell` gives the replay of so many."""
    for number, seen in enumerate(sizes := look_sizes(clusters), 1):
        evidence = Evidence(Cell(run(CLEAR, 40), cell(seen)), look=PlannedLook(sizes, number), **more(seen))
        verdict = judge(evidence, criteria).verdict
        if stop := why_stop(verdict, evidence, criteria, sound(seen)):
            break
    return verdict, seen, stop


def test_the_boundaries_are_the_published_ones():
    levels = [level_after(spending(SIZES, 0.05, number)) for number in range(1, 6)]
    assert levels == pytest.approx([0.002, 0.00675, 0.01387, 0.02375, 0.03671], abs=1e-5)
    assert futility_bounds(SIZES, 0.05) == pytest.approx([-1.222, -0.231, 0.504, 1.136], abs=1e-3)
    fleming = np.diff([0, *(2 * special.ndtr(special.ndtri(0.025) / np.sqrt([0.25, 0.5, 0.75, 1])))])
    bounds = [-special.ndtri(last_level((1,) * n, tuple(fleming[:n]))) for n in range(1, 5)]
    assert bounds == pytest.approx([3.750, 2.540, 2.016, 1.720], abs=1e-3)


def test_looks_begin_over_100_clusters_and_those_under_it_leave_their_alpha_to_the_next():
    assert (look_sizes(100), look_sizes(101)) == ((), (21, 41, 61, 81, 101))
    assert spending(look_sizes(101), 0.05) == [(101, 0.05)]
    assert level_after(spending(look_sizes(400), 0.05, 2)) == pytest.approx(0.05 * 0.4**2)


@pytest.mark.parametrize(
    ("pattern", "clusters", "expected"),
    [
        (WIN, 500, ("OK", 100, "passed")),
        (LEVEL, 500, ("INCONCLUSIVE", 300, "futile")),
        (CLEAR, 400, ("OK", 160, "passed")),
        (CLEAR, 120, ("OK", 120, None)),
        (LOSS, 400, ("REJECT", 160, "rejected")),
        ([0], 400, ("INCONCLUSIVE", 240, "futile")),
    ],
)
def test_a_replay_stops_when_it_is_clear_but_decides_nothing_under_100_clusters(pattern, clusters, expected):
    assert played(lambda seen: run(pattern, seen), clusters, more=lambda _: {"has_ledger": False}) == expected


def test_a_sign_of_a_loss_on_a_guard_or_in_another_cell_is_played_out():
    slight = [1] * 7 + [-1] * 9 + [0] * 4
    assert played(lambda seen: run(CLEAR, seen, guard=slight)) == ("INCONCLUSIVE", 500, None)
    assert played(lambda seen: run(CLEAR, seen, guard=[0])) == ("OK", 100, "passed")

    def others(seen):
        return {"others": {"other": Cell(run(LEVEL, 40), run(slight, seen))}}

    assert played(lambda seen: run(CLEAR, seen), more=others) == ("INCONCLUSIVE", 500, None)


def test_an_early_pass_needs_the_cost_and_the_snapshots_clear_of_drift_at_the_same_look():
    def costing(pattern):
        def cell(seen):
            cost = UnitCost(3.9, 3.8, 4, "steps", np.resize(np.array(pattern, float), seen), np.ones(seen))
            return run(CLEAR, seen, costs=[cost])

        return cell

    assert played(costing([3])) == ("OK", 100, "passed")
    assert played(costing(4 - np.array(WIN))) == ("OK", 200, "passed")

    def drift(seen):
        return {"open_drift": OpenDrift(("poise",), Cell(run(CLEAR, 40), run(WIN, seen // 2)))}

    assert played(lambda seen: run(CLEAR, seen), more=drift) == ("OK", 200, "passed")


def test_failed_trials_make_no_replay_futile_and_a_failed_baseline_ends_it():
    def sound(seen):
        return Cell(run(CLEAR, 40), run(CLEAR, seen // 2))

    assert played(lambda seen: run(LEVEL, seen), sound=sound) == ("INCONCLUSIVE", 500, None)
    assert played(lambda seen: run(CLEAR, seen, baseline_failures=1)) == ("INCONCLUSIVE", 100, "blocked")


def test_the_same_moves_pass_only_on_the_whole_corpus():
    def same(seen):
        cost = UnitCost(0.5, 0.4, 0.6, "steps", np.ones(seen), np.full(seen, 2.0))
        return run([0], seen, identical=True, costs=[cost])

    assert played(same, criteria=Criteria(goal="cheaper", worst_loss=1)) == ("OK", 500, None)


def test_no_level_depends_on_where_an_earlier_replay_stopped():
    now = run(WIN, 200)
    given = Evidence(Cell(run(CLEAR, 40), now), look=PlannedLook(SIZES, 2), earlier_sizes=[SIZES])
    stops = [replace(given, earlier_replays=[{"score": np.zeros(seen)}]) for seen in SIZES]
    (level,) = {replay_level(now, STANDARD, each) for each in stops}
    assert level == level_after([*spending(SIZES, 0.03), *spending(SIZES, 0.01, 2)])
    assert cost_level(STANDARD, stops[0]) == level / 2


def test_a_promising_earlier_replay_keeps_a_level_one_going_and_a_bad_one_ends_no_good_one():
    def after(pattern):
        return lambda _: {"earlier_replays": [{"score": np.resize(np.array(pattern, float), 100)}]}

    assert played(lambda seen: run(LEVEL, seen), more=after([1, 1, 0, -1]))[1] == 500
    assert played(lambda seen: run(WIN, seen), more=after(LOSS))[0] == "OK"
