import subprocess
import sys
from dataclasses import replace

import polars as pl
import pytest
import toy_game
from toy_game import engine

from aetherjudge.bench.pairs import COLUMNS, trials_digest
from aetherjudge.bench.pool import Pool
from aetherjudge.bench.replay import replay
from aetherjudge.core.corpus.model import Corpus, Snapshot
from aetherjudge.core.games import GameSpec
from aetherjudge.io.errors import InputError, WorkerError


class Spy:
    """An executor that notes the tasks and plays none."""

    def play(self, jobs, tasks, deadline):
        self.tasks = tasks
        yield from ()


def tasks_of(bench, **settings):
    spy = Spy()
    bench(executor=spy, **settings)
    return spy.tasks


def test_a_pair_worked_by_hand(bench):
    # Greedy smashes twice, and falls with the foe at 1 HP.
    snapshot = Snapshot("s", "c", {"arena": 0, "hero": 10, "foe": 11, "round": 1}, {"tier": 2})
    row = bench(corpus=Corpus.of("one", [snapshot], provenance="synthetic")).pairs.row(0, named=True)
    assert (row["baseline_moves"], row["baseline_outcome"]) == ([["smash"], ["smash"]], "defeat")
    assert (row["baseline_steps"], row["baseline_final_enemy_hp"], row["tag_tier"]) == (6, 1, 2)
    assert (row["candidate_outcome"], row["raw"], row["decided_by"]) == ("victory", 1, "outcome")
    assert row["candidate_count_searches"] == row["candidate_decisions"] == len(row["candidate_latencies"])
    assert row["trigger"] == (row["candidate_moves"][0] != ["smash"])
    # The score is the hero's HP less twice the foe's.
    score = row["candidate_final_ally_hp"]
    assert (row["baseline_measure_score"], row["candidate_measure_score"]) == (-2, score)
    assert row["gain_score"] == score + 2
    spread = ("tag_", "baseline_final_", "candidate_final_", "candidate_count_")
    spread += ("baseline_measure_", "candidate_measure_", "gain_")
    assert {name for name in row if not name.startswith(spread)} == {n for n in COLUMNS if n.islower()}


def test_an_engine_ties_with_itself_in_the_same_luck(bench):
    summary = bench(engine("Dice"), engine("Dice"), world="sampled", seeds=3).summary
    assert (str(summary.raw), str(summary.trigger)) == ("0-0-48", "0-0-0")
    assert (summary.cost.steps_ratio, summary.cost.unit) == (None, "cpu")
    assert bench(engine("Dice"), engine("Dice"), engine_seeds=(0, 1)).summary.raw.decided > 0


def test_results_are_the_same_for_any_number_of_workers(bench):
    results = []
    for workers in (1, 3):
        with Pool(workers) as pool:
            results.append(bench(engine("Dice"), world="sampled", executor=pool, fresh=True))
    untimed = [
        r.pairs.drop(pl.selectors.ends_with("latencies", "cpu_seconds", "wall_seconds")) for r in results
    ]
    assert untimed[0].equals(untimed[1])
    assert results[0].summary.pairs.played == results[1].summary.pairs.played == 128
    assert results[0].summary.trials_digest == results[1].summary.trials_digest


def test_the_digest_covers_moves_and_rows_but_no_cost(bench):
    pairs = bench().pairs
    assert trials_digest(pairs.reverse()) == bench(engine("Solver", steps=99)).summary.trials_digest
    other_moves = pairs.with_columns(candidate_moves="baseline_moves")
    assert len({trials_digest(each) for each in (pairs, pairs.head(-1), other_moves)}) == 3


def test_order_alternates_and_a_combat_is_played_in_a_row(bench):
    tasks = tasks_of(bench)
    assert [task.snapshot[-2:] for task in tasks] == ["r1", "r2"] * 8
    assert sum(task.order[0] == "candidate" for task in tasks) == 8


def test_the_worlds_seed_and_the_engines_streams_are_unrelated(bench):
    first, other_luck, other_streams = (
        tasks_of(bench, world="sampled", **settings)
        for settings in ({}, {"seed": 1}, {"engine_seeds": (1, 2)})
    )
    assert [task.engine_seeds for task in first] == [task.engine_seeds for task in other_luck]
    assert [task.world_seed for task in first] == [task.world_seed for task in other_streams]
    seeds = {task.world_seed for task in first + other_luck} | {
        task.engine_seeds["baseline"] for task in first
    }
    assert len(seeds) == 3 * 128


@pytest.mark.parametrize("side", ["baseline", "candidate"])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("raise", "raised"),
        ("quit", "raised"),
        ("nonsense", "raised"),
        ("illegal", "illegal_move"),
        ("exit", "died"),
        ("killed", "died"),
    ],
)
def test_a_failing_engine_loses_that_pair_and_no_other(bench, side, fault, cause):
    engines = {"baseline": engine("Greedy"), "candidate": engine("Greedy")}
    summary = bench(**engines | {side: engine("Faulty", fault=fault, arena=1)}, limit=8).summary
    assert dict(summary.failures) == {"baseline": {}, "candidate": {}} | {side: {cause: 2}}
    assert str(summary.strict) == ("0-2-6" if side == "candidate" else "2-0-6")
    assert summary.cost.steps_ratio == 1


def test_an_engine_that_hangs_is_stopped_and_the_other_still_plays(bench):
    result = bench(engine("Faulty", fault="hang", arena=0), limit=4, trial_seconds=2)
    assert result.pairs["candidate_failure"].to_list() == ["overran", "overran", None, None]
    assert result.pairs["baseline_outcome"].null_count() == 0


def test_a_worker_killed_from_outside_changes_nothing(bench, tmp_path):
    once = engine("Faulty", fault="killed", arena=2, marker=str(tmp_path / "killed"))
    assert bench(once).summary.trials_digest == bench(engine("Greedy")).summary.trials_digest
    assert (tmp_path / "killed").exists()


def test_an_engine_that_never_starts_fails_every_time(bench):
    broken = engine("Faulty", fault="start")
    summary = bench(broken, corpus=toy_game.corpus(combats=50)).summary
    assert (str(summary.raw), summary.failures.candidate) == ("0-100-0", {"never_started": 100})
    assert summary.cost.ratio is None
    assert bench(broken, broken).summary.raw.ties == 0


def test_running_out_of_time_is_flagged(bench):
    summary = bench(engine("Faulty", fault="hang", arena=3), budget_seconds=1).summary
    assert summary.timed_out
    assert summary.pairs.finished < summary.pairs.planned == 16
    assert summary.failures.candidate == {}
    assert not bench().summary.timed_out


class Cracked(toy_game.Duel):
    def chain(self, state):
        raise OverflowError("queue full")


def test_a_fault_of_the_game_is_nobodys_loss(bench):
    with pytest.raises(WorkerError, match="queue full"):
        bench(engine("Greedy"), game=GameSpec(f"{__name__}:Cracked"))


def test_a_snapshot_that_the_game_cannot_read_is_named(bench):
    corpus = Corpus.of("odd", [Snapshot("s7", "c", {"hero": 1})], provenance="synthetic")
    with pytest.raises(InputError, match="corpus odd, snapshot s7"):
        bench(corpus=corpus)


def test_tags_of_any_shape_reach_the_frame(bench):
    tags = [{"x": 1, "y": ["a"], "z": 1}, {"x": 2.5, "z": "one"}]
    snapshots = [replace(s, tags=t) for s, t in zip(toy_game.snapshots(1), tags, strict=True)]
    pairs = bench(corpus=Corpus.of("tagged", snapshots, provenance="synthetic")).pairs
    assert pairs.select("^tag_.*$").rows() == [(1, '["a"]', "1"), (2.5, None, '"one"')]


@pytest.mark.parametrize("settings", [{"seeds": 8}, {"limit": 0}, {"world": "real"}, {"trial_seconds": -1}])
def test_a_senseless_plan_is_refused(bench, settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        bench(**settings)


def test_replay_retraces_every_trial_and_notices_another_ending(bench):
    game, corpus = toy_game.Duel(), toy_game.corpus()
    for row in bench(engine("Dice"), world="sampled", seeds=2).pairs.iter_rows(named=True):
        again = replay(game, corpus, row, "candidate")
        assert [[step.text] for step in again.steps] == row["candidate_moves"]
        assert again.final.hero == row["candidate_final_ally_hp"]
    with pytest.raises(InputError, match="no longer plays as recorded"):
        replay(game, corpus, row | {"candidate_moves": [["guard"]]}, "candidate")


def test_a_worker_imports_nothing_heavy():
    check = "import sys, aetherjudge.bench.worker; print({'polars', 'scipy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
