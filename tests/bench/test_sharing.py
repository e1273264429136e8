from collections import Counter
from pathlib import Path

import pytest
import searchers
import toy_game

from aetherjudge import Aethermancer, find_corpus
from aetherjudge.bench.collect import BenchRun
from aetherjudge.bench.executor import Job, Task
from aetherjudge.bench.plan import BenchPlan
from aetherjudge.bench.pool import Pool, _Flight, _Waiting
from aetherjudge.bench.run import play_together
from aetherjudge.bench.sharing import SharedSearches
from aetherjudge.bench.worker import Ended, Player
from aetherjudge.core.engines.spec import EngineSpec, wrapping
from aetherjudge.core.games import GameSpec

SLOW = EngineSpec("searchers:Slow")
START = {"arena": 0, "hero": 20, "foe": 24, "round": 1}


def rerank(top_k):
    return EngineSpec("beam-rerank-v1", {"base": SLOW.key, "top_k": top_k})


def play(candidates, baseline=SLOW, share=True, game=toy_game.GAME, groups=None, player=None, **settings):
    """Each candidate's pair on one snapshot, in one warm worker: the trials, and the searches made."""
    player, fingerprints = player or Player(), game.load().fingerprints()
    jobs = [
        Job(BenchPlan(baseline, each, game, **settings), fingerprints, {}, share_searches=share)
        for each in candidates
    ]

    def pairs(groups):
        for job, group in zip(jobs, groups, strict=True):
            task = Task(
                "k", "s", START, 0, {"baseline": 0, "candidate": 0}, ("baseline", "candidate"), 0, group
            )
            yield from (each.trial for each in player.play(job, task) if isinstance(each, Ended))

    list(pairs(["warming up"] * len(jobs)))
    searchers.SEARCHED.clear()
    return list(pairs(groups or ["combat"] * len(jobs))), list(searchers.SEARCHED)


@pytest.mark.parametrize("game", [toy_game.GAME, GameSpec("toy_game:LooseKey")])
def test_no_search_is_made_twice_and_each_trial_is_charged_as_if_it_were(game):
    cells = [rerank(2), rerank(3), SLOW]
    (shared, few), (alone, many) = play(cells, game=game), play(cells, game=game, share=False)
    # `decide` is a search of its own, which Slow makes through `top_k(state, 1)`.
    assert Counter(few) == Counter(set(many))
    assert len(many) > 2 * len(few)
    for ours, theirs in zip(shared, alone, strict=True):
        assert (ours.failure, ours.moves, ours.steps, ours.counts) == (
            None,
            theirs.moves,
            theirs.steps,
            theirs.counts,
        )
        assert [*map(round, ours.latencies)] == [*map(round, theirs.latencies)]
        assert round(ours.wall_seconds) == round(theirs.wall_seconds) >= len(ours.moves)


@pytest.mark.parametrize(
    "candidate",
    [
        EngineSpec("searchers:Slow", {"padding": 1}),
        EngineSpec("searchers:Heir"),
        EngineSpec("searchers:Builder"),
    ],
)
def test_other_parameters_an_heir_and_an_engine_that_the_user_builds_search_for_themselves(candidate):
    (baseline, other), searched = play([candidate])
    assert len(searched) == len(baseline.moves) + len(other.moves) == 2 * len(baseline.moves)


def test_an_heir_is_not_shared_with_itself():
    heir = EngineSpec("searchers:Heir")
    (baseline, _), searched = play([heir], heir)
    assert len(searched) == 2 * len(baseline.moves)


def test_searches_end_with_their_combat():
    trials, searched = play([SLOW, SLOW], groups=["one", "another"])
    assert len(searched) == 2 * len(trials[0].moves)


def test_quick_searches_are_not_kept():
    quick, player = EngineSpec("searchers:Quick"), Player()
    play([quick] * 4, quick, groups=["a", "b", "c", "d"], player=player)
    (baseline, _), searched = play([quick], quick, player=player)
    assert len(searched) == 2 * len(baseline.moves)


def test_a_trial_overruns_on_the_time_that_it_is_charged():
    (_, candidate), _ = play([SLOW], trial_seconds=2)
    assert (candidate.failure, candidate.error) == ("overran", "the trial took over 2 s")


def test_a_worker_keeps_to_its_combat_and_shares_out_the_last():
    tasks = [Task(f"{group}{n}", "", {}, 0, {}, (), 0, group) for group in "abc" for n in range(4)]
    waiting, taken = _Waiting(_Flight(None, task) for task in tasks), {"x": [], "y": []}
    while waiting:
        for worker, keys in taken.items():
            keys.append(waiting.take(worker).task.key)
    assert taken == {"x": ["a0", "a1", "a2", "a3", "c0", "c1"], "y": ["b0", "b1", "b2", "b3", "c2", "c3"]}


def runs(candidates, workspace):
    plans = [BenchPlan(toy_game.engine("Greedy"), each, toy_game.GAME) for each in candidates]
    return [BenchRun(plan, toy_game.corpus(combats=2), workspace) for plan in plans]


def test_benches_take_turns_at_each_snapshot(tmp_path):
    class Spy:
        def play(self, jobs, tasks, deadline):
            self.order = [(task.snapshot, task.job) for task in tasks]
            yield from ()

    play_together(runs([toy_game.engine("Steady"), toy_game.engine("Solver")], tmp_path), spy := Spy())
    assert spy.order == [(each.id, job) for each in toy_game.snapshots(2) for job in (0, 1)]


def test_a_file_that_one_cell_keeps_in_memory_is_an_input_of_every_cell(tmp_path):
    Path(book := str(tmp_path / "book.txt")).write_text("smash")
    cells = [EngineSpec("searchers:Reader", {"book": book, "padding": n}) for n in (1, 2)]
    with Pool(1) as pool:
        results = play_together(runs(cells, tmp_path), pool)
    assert [each.pairs.height for each in results] == [4, 4]
    assert all("book.txt" in each.engines["candidate"].inputs for each in results)


@pytest.mark.parametrize("key", ["beam", "beam-value-v1"])
def test_one_search_of_the_beam_gives_its_decision_and_every_ranking(key):
    game, searches = Aethermancer(), SharedSearches()
    state, plain = game.decode(find_corpus("design").snapshots[0].state), EngineSpec(key).build(game)
    with wrapping(searches.wrap):
        shared = EngineSpec(key).build(game)
    assert shared.decide(state) == plain.decide(state)
    assert [shared.top_k(state, k) for k in (2, 5)] == [plain.top_k(state, k) for k in (2, 5)]
    assert searches.reused == 2
