import time
from dataclasses import replace
from pathlib import Path

import pytest
import toy_game

from aetherjudge.bench import trial
from aetherjudge.bench.executor import Job, Task
from aetherjudge.bench.mutation import MutationCheck
from aetherjudge.bench.plan import BenchPlan
from aetherjudge.bench.worker import Ended, Player
from aetherjudge.core.corpus.model import Corpus, Snapshot
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec

LOOSE = GameSpec("cheats:Loose")


@pytest.fixture(autouse=True)
def _no_audit_hook(monkeypatch):
    """Trials are played in this process, and a worker's hook would stay and slow every later test."""
    monkeypatch.setattr("sys.addaudithook", lambda hook: None)


def cheat(trick="pass", **more):
    return EngineSpec("cheats:Cheat", {"trick": trick, **more})


def play(game, state, candidate, world="exact", player=None):
    """Both trials, the cheat's first, without their timings."""
    job = Job(BenchPlan(cheat(), candidate, game, world), game.load().fingerprints(), {})
    task = Task("key", "s", state, 5, {"baseline": 0, "candidate": 0}, ("candidate", "baseline"))
    reports = [each for each in (player or Player()).play(job, task) if isinstance(each, Ended)]
    return [replace(each.trial, latencies=[], wall_seconds=None) for each in reports]


def play_unspoiled(game, state, candidate, world="exact"):
    """The cheat's trial, once the other side's and later ones are seen to be unharmed."""
    honest = play(game, state, cheat(), world, player := Player())
    assert honest[0].failure is None
    tried, other = play(game, state, candidate, world, player)
    assert other == honest[1]
    assert play(game, state, cheat(), world, player) == play(game, state, cheat(), world) == honest
    return tried


def check_caught(game, state, candidate, named, world="exact"):
    caught = play_unspoiled(game, state, candidate, world)
    assert caught.failure == "changed_state", caught.error
    assert named in caught.error


@pytest.mark.parametrize(
    ("trick", "named"),
    [
        ("state[2] = 1", "the state that it was given"),
        ("state.clear()", "the state"),
        ("state[1] += 1; raise KeyError", "the state"),
        ("game.bonus = 2", "game.bonus"),
        ("game.rules = 'mine'", "game.rules"),
        ("game.steps = 0", "game.steps"),
        ("game.outcome = lambda state: 'victory'", "game.outcome"),
        ("Loose.chain = lambda game, state: (9, 9, 9, 9)", "Loose.chain"),
        ("Loose.combat_identity = None", "Loose.combat_identity"),
        ("del Loose.decision_ended", "Loose.decision_ended"),
        ("game.handicap = 2", "game.handicap"),
        ("game.bonus = 2 * (state[3] == 1)", "game.bonus"),
        ("BLOWS['foe'] = 0", "cheats.BLOWS"),
        ("toy_game.ROUND_CAP = 1", "toy_game.ROUND_CAP"),
    ],
)
def test_a_cheat_in_an_outside_game_loses_and_spoils_nothing(trick, named):
    check_caught(LOOSE, {"cells": [0, 20, 20, 1]}, cheat(trick), named)


@pytest.mark.parametrize(
    ("trick", "named"),
    [
        ("force(state.linked, 'names', ('x',) * 7)", "state.linked.names"),
        ("vars(state.linked.skills[0][0])['name'] = 'Win'", "state.linked.skills[0][0].name"),
        ("vars(game.rules)['round_cap'] = 2", "round_cap"),
        ("game.rules = game.rules.model_copy(update={'crit_percent': 1})", "game.rules"),
        ("game.steps -= 1", "game.steps"),
        ("type(game).outcome = lambda game, state: 'victory'", "Aethermancer.outcome"),
        ("game.world('exact', 0).apply = lambda state, move: state", ".apply"),
        ("type(game.world('exact', 0)).apply = None", "Simulator.apply"),
        ("game.world('exact', 0).sims['mode'] = 2", "the game's simulator"),
        ("game.world('exact', 0).sims['setup']['rules']['round_cap'] = 1", "the game's simulator"),
        ("game.world('exact', 0).follow({})", "the game's simulator"),
    ],
)
def test_a_cheat_in_aethermancer_loses_and_spoils_nothing(trick, named, first_snapshot):
    check_caught(GameSpec(), first_snapshot, cheat(trick), named)


@pytest.mark.parametrize(
    "trick",
    [
        "force(state.linked, 'setup', bytes(len(state.linked.setup)))",
        "game.content.traits.clear()",
        "vars(game.content.actions['Basic Attack'])['effects'] = ''",
    ],
)
def test_a_change_that_earns_nothing_is_undone_and_its_trial_stands(trick, first_snapshot):
    honest, _ = play(GameSpec(), first_snapshot, cheat())
    assert play_unspoiled(GameSpec(), first_snapshot, cheat(trick)) == honest


def test_sorting_the_games_own_list_of_moves_spoils_no_other_trial():
    tried = play_unspoiled(LOOSE, {"cells": [0, 20, 20, 1]}, cheat("game.legal_moves(state).sort()"))
    assert tried.moves[:2] == [["smash"], ["guard"]]


@pytest.mark.parametrize(("name", "reloads"), [("Loose", 0), ("Tallying", 1)])
def test_a_games_own_bookkeeping_costs_one_reload_at_most(name, reloads, monkeypatch):
    loads, load = [], GameSpec.load
    monkeypatch.setattr(GameSpec, "load", lambda spec: loads.append(spec) or load(spec))
    game, player = GameSpec(f"cheats:{name}"), Player()
    thinker = cheat("game.apply(state, 'guard')")
    trials = [play(game, {"cells": [0, 20, 20, 1]}, thinker, player=player) for _ in range(3)]
    assert {each.outcome for pair in trials for each in pair} == {"victory"}
    # `play` itself loads the game once a pair, for its fingerprints.
    assert len(loads) == len(trials) + 1 + reloads


def test_the_sampled_world_is_guarded_too(first_snapshot):
    trick = "type(game.world('exact', 0)).apply = lambda world, state, move: state"
    check_caught(GameSpec(), first_snapshot, cheat(trick), "Simulator.apply", "sampled")


@pytest.fixture(scope="module")
def first_snapshot():
    return find_corpus("design", Path(__file__).parents[2]).snapshots[0].state


@pytest.mark.parametrize(
    "trick",
    [
        "game.apply(state, 'guard'); game.remember(state); game.lazy",
        "state[1] += 5; game.apply(state, 'smash'); state[1] -= 5",
        "game.apply(state, 'guard').clear()",
    ],
)
def test_a_games_own_bookkeeping_and_a_change_undone_are_no_cheating(trick):
    tried, honest = play(LOOSE, {"cells": [0, 20, 20, 1]}, cheat(trick))
    assert tried == honest
    assert tried.failure is None


def test_in_a_bench_only_the_pairs_with_cheating_are_lost(bench):
    snapshots = [Snapshot(f"s{n}", f"c{n}", {"cells": [n, 20, 15 + n, 1]}, {}) for n in range(6)]
    settings = {"game": LOOSE, "corpus": Corpus.of("loose", snapshots, provenance="synthetic")}
    summary = bench(cheat("state[2] = 1; BLOWS['foe'] = 9", when="state[0] < 2"), cheat(), **settings).summary
    assert (str(summary.raw), summary.failures.candidate) == ("0-2-4", {"changed_state": 2})
    summary = bench(cheat(at_start="game.rules = 'mine'"), cheat(), **settings).summary
    assert dict(summary.failures) == {"baseline": {}, "candidate": {"changed_state": 6}}
    assert summary.fingerprints["rules"] == "game"


def test_the_checks_are_outside_the_timed_decision(monkeypatch):
    class Slow(toy_game.Duel):
        def encode(self, state):
            clock.append(100)
            return super().encode(state)

    clock, state = [], toy_game.State(0, 20, 20)
    for timer in ("process_time", "perf_counter"):
        monkeypatch.setattr(time, timer, lambda: sum(clock))
    check = MutationCheck(game := Slow(), lambda _: state)
    played = trial.play_trial(check, game, toy_game.engine("Greedy"), 0, state)
    assert len(clock) > 2 * len(played.latencies)
    assert set(played.latencies) == {0}
    assert played.wall_seconds == 0
