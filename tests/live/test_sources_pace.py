"""The back-off, on a clock that only the poller's own waiting moves."""

import threading
from types import SimpleNamespace

import pytest
from mock_sources import ACTIONS, EXPLORING
from mod_states import state

from aetherjudge.aethermancer.live.sources import harness
from aetherjudge.aethermancer.live.sources.address import open_source
from aetherjudge.aethermancer.live.sources.harness import Route

READY = {"Ready": True, "Phase": "Combat"}
BUSY = {"Ready": False, "Phase": "Combat", "BlockReason": "MonsterAnimating"}


@pytest.fixture
def watch(monkeypatch):
    """`game` gives /ready and /state at a time. The result is each frame's time, and each request's."""

    def run(game, seconds):
        clock, requests = SimpleNamespace(now=0.0), []

        class Stop(threading.Event):
            def wait(self, timeout):
                clock.now += timeout
                if clock.now > seconds:
                    self.set()

        def get(_, route):
            clock.now += 0.001
            requests.append((clock.now, route))
            return dict(zip((Route.READY, Route.STATE), game(clock.now), strict=True)).get(route, ACTIONS)

        monkeypatch.setattr(harness, "time", SimpleNamespace(monotonic=lambda: clock.now))
        monkeypatch.setattr(harness.ModClient, "get", get)
        return [clock.now for _ in open_source("http://localhost:1", print, stop=Stop())], requests

    return run


@pytest.mark.parametrize(
    "game",
    [
        lambda _: (READY, state()),
        lambda now: ({"Ready": True, "Phase": "Exploration"}, EXPLORING | {"Player": {"X": now}}),
    ],
    ids=["thinking", "walking"],
)
def test_a_quiet_game_is_asked_for_its_state_once_a_second_at_most(watch, game):
    frames, requests = watch(game, 70)
    minute = [route for when, route in requests if when > 10]
    assert len(frames) == 1
    assert 25 <= minute.count(Route.STATE) <= 62
    assert len(minute) <= 4.1 * 60


def test_moves_after_a_long_quiet_are_each_seen_within_an_interval(watch):
    def game(now):
        moves = max(0, int(now) - 29)
        return BUSY if moves and now % 1 < 0.5 else READY, state(Gold=moves)

    frames, _ = watch(game, 35)
    assert frames[1:] == pytest.approx([30.6, 31.6, 32.6, 33.6, 34.6], abs=0.11)


def test_a_change_that_ready_does_not_show_is_still_seen(watch):
    frames, _ = watch(lambda now: (READY, state(Gold=int(now > 30))), 35)
    assert 30 < frames[1] < 32.5
