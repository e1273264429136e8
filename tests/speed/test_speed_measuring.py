"""The benchmark's counting and arithmetic, on clocks that the tests move."""

import sys
from dataclasses import replace
from pathlib import Path

import pytest
from toy_game import Duel, State

from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.speed import machine, rates, start_up
from aetherjudge.aethermancer.speed.machine import run_module
from aetherjudge.aethermancer.speed.playouts import RandomPlayouts
from aetherjudge.aethermancer.speed.rates import measure_latency
from aetherjudge.aethermancer.speed.results import Spread, Timing
from aetherjudge.aethermancer.speed.scaling import Stopwatch
from aetherjudge.aethermancer.speed.workload import FULL, QUICK, makeup, multiplied, speed_corpus
from aetherjudge.core.corpus.model import evenly
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.protocol import Decision
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


CLOCK = Clock()


class Slow:
    """Takes a second to build, and a millisecond for each of the foe's hit points."""

    def __init__(self, counted: bool = True):
        CLOCK.now += 1
        self.counted = counted

    def decide(self, state):
        CLOCK.now += state.foe / 1000
        return Decision(("strike",), 10 * state.foe if self.counted else None)


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


@pytest.fixture(scope="module")
def corpus(game):
    return speed_corpus(game, 4)


def test_loads_take_turns_and_each_round_covers_every_item():
    clock, calls = Clock(), []

    def load(name, seconds):
        def work(items):
            calls.append((name, items))
            clock.now += seconds * len(items)
            return 3 * len(items)

        return work

    found = rates.interleave({"a": load("a", 0.5), "b": load("b", 2)}, range(20), 2, clock)
    assert (found["a"].rounds, found["b"].rounds) == ((6, 6), (1.5, 1.5))
    timed = calls[2:]
    assert [name for name, _ in timed] == ["a", "b"] * 2 * rates.TURNS
    assert sorted(item for name, items in timed if name == "a" for item in items) == sorted([*range(20)] * 2)


def test_a_ratio_is_the_median_of_the_rounds_and_not_a_ratio_of_medians():
    ratio = Spread.of([10, 40, 90]).over(Spread.of([5, 1, 30]))
    assert (ratio.median, ratio.low, ratio.high, ratio.rounds) == (3, 2, 40, (2, 40, 3))


def test_the_yardstick_counts_a_thousand_simulations():
    pytest.importorskip("pyspiel")
    assert rates.yardstick()() == 1000


@pytest.mark.slow
def test_rates_need_no_openspiel(game, corpus, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    found = rates.measure_rates(game, [game.decode(corpus.snapshots[0].state)], replace(QUICK, rate_rounds=1))
    assert found.yardstick is found.moves_vs_yardstick is found.beam_nodes_vs_yardstick is None
    assert min(found.moves.median, found.beam_nodes.median) > 0


def test_random_playouts_follow_their_seed_and_differ_from_one_another(game, corpus):
    position = game.decode(corpus.snapshots[0].state)

    def lengths(seed):
        player = RandomPlayouts(seed)
        return [player.play_out(position, 1) for _ in range(20)]

    assert lengths(1) == lengths(1) != lengths(100)
    assert min(lengths(1)) >= 1
    assert len(set(lengths(1))) > 1


def test_latency_times_deciding_alone():
    states = [State(0, 10, foe) for foe in range(1, 22)]
    engines = {"counted": EngineSpec(Slow), "uncounted": EngineSpec(Slow, {"counted": False})}
    found = measure_latency(Duel(), engines, states, CLOCK)
    expected = {"decisions": 21, "mean_ms": 11, "p95_ms": 20, "max_ms": 21, "steps_per_decision": 110}
    assert found["counted"].model_dump() == pytest.approx(expected)
    assert found["uncounted"].steps_per_decision is None


def test_the_stopwatch_counts_storing_but_not_what_comes_before_or_after():
    clock = Clock()

    class Playing:
        def play(self, jobs, tasks, deadline):
            for task in tasks:
                clock.now += 2
                yield task

    watch = Stopwatch(Playing(), clock)
    clock.now += 100
    for _ in watch.play(None, "abc", None):
        clock.now += 1
    clock.now += 100
    assert (watch.pairs, watch.seconds) == (3, 9)


@pytest.mark.parametrize(
    ("most", "chosen"), [(1, [5]), (2, [2, 7]), (5, [1, 3, 5, 7, 9]), (11, range(10)), (None, range(10))]
)
def test_a_sample_is_spread_evenly(most, chosen):
    assert evenly(range(10), most) == chosen


def test_the_corpus_has_traits_and_a_champion_and_a_quick_run_shares_it(corpus):
    found = makeup(corpus)
    last = [each for each in corpus.snapshots if each.combat == "speed-004"]
    assert (found.combats, found.champion_combats, found.champion_snapshots) == (4, 1, len(last))
    assert found.traits_per_combat >= 6
    assert QUICK.combats == FULL.combats


def test_copies_are_distinct_states_that_play_alike(game, corpus):
    copies = list(multiplied(corpus.snapshots, 2))
    assert len({digest(each.state) for each in copies}) == 2 * len(corpus.snapshots)
    assert len({each.combat for each in copies}) == 8
    for original, copy in zip(corpus.snapshots * 2, copies, strict=True):
        assert game.decode(copy.state).data == game.decode(original.state).data


def test_a_peak_outlasts_the_memory_and_needs_no_proc(monkeypatch):
    present = machine.psutil.Process().memory_info().rss / 2**20
    block = b"x" * 64 * 2**20
    del block
    assert machine.peak_megabytes()[0] >= present + 60
    monkeypatch.setattr(machine, "_field", lambda path, name: None)
    assert machine.peak_megabytes()[0] >= present / 2
    assert machine.describe_machine().cpu


def test_free_cores_are_those_that_this_process_may_use(monkeypatch):
    monkeypatch.setattr(machine.psutil, "cpu_percent", lambda *_, **__: [100, 0, 25, 0])
    monkeypatch.setattr(machine.os, "sched_getaffinity", lambda _: {0, 2}, raising=False)
    assert machine.free_cores() == 0.75


def test_a_start_that_compiles_is_not_counted(tmp_path, monkeypatch):
    waits = iter([60, 3, 1, 2])

    def timed(_):
        (tmp_path / "kernel.done").touch()
        return "", Timing(wall_seconds=next(waits), cpu_seconds=None)

    monkeypatch.setattr(start_up, "timed", timed)
    monkeypatch.setattr(start_up, "cache_folder", lambda: tmp_path)
    assert start_up._middle_run(["advise"], 3, tmp_path)[1].wall_seconds == 2


def test_compiling_starts_from_an_empty_cache_and_leaves_none(monkeypatch):
    caches = []

    def run(module, environment):
        caches.append(Path(environment["AETHERJUDGE_CACHE"]))
        assert not any(caches[0].iterdir())
        return '{"simulator": {"wall_seconds": 2, "cpu_seconds": 1}}'

    monkeypatch.setattr(start_up, "run_module", run)
    assert start_up.measure_compiling() == {"simulator": Timing(wall_seconds=2, cpu_seconds=1)}
    assert not caches[0].exists()


def test_a_command_that_fails_is_not_timed(tmp_path):
    with pytest.raises(InputError, match=r"aetherjudge advise: cannot be timed.*absent\.json"):
        run_module("aetherjudge", "advise", "absent.json", folder=tmp_path)
