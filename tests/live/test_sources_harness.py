import gzip
import json
import threading
from itertools import islice

import pytest
from mock_sources import (
    ACTIONS,
    EXPLORING,
    GARBLED,
    HANG_UP,
    SILENCE,
    Reply,
    mock_mod,
    moment,
    read_all,
    unanswered_port,
)
from mod_states import dialect_a, dialect_b, enemy, state

from aetherjudge.aethermancer.live.sources import harness
from aetherjudge.aethermancer.live.sources.address import open_source
from aetherjudge.io.errors import InputError

FIRST, SECOND = state(Round=1), state(Round=2)
WON = state(Enemies=[enemy("Naga", hp=0), enemy("Serket", hp=0)])
OUTSIDE = moment(EXPLORING, "Exploration")
NOT_FOUND = Reply({"error": "Not found", "endpoints": []}, 404)


def polled(*moments, **options):
    with mock_mod(*moments, **options) as address:
        return read_all(address)


def states(frames):
    return [frame.state for frame in frames]


def test_a_fight_gives_each_new_moment_once_with_the_levels_seen_before_it():
    richer = SECOND | {"Gold": 9}
    frames, said = polled(
        OUTSIDE,
        moment({"Party": [], "Phase": "Exploration"}, "SceneLoading", "SceneLoading"),
        moment(FIRST),
        moment(FIRST),
        moment(state(Round=7), block="EnemyTurn:Naga"),
        moment(SECOND),
        moment(richer),
        moment(state(Round=8), block="CombatEnded:EndCombatTriggers"),
        moment(WON, block="CombatEnded:EndCombatTriggers"),
        moment(WON | {"Gold": 20}, block="CombatEnded:CombatFinished"),
        moment({"Phase": "SkillSelection"}, "SkillSelection"),
        OUTSIDE,
    )
    assert states(frames) == [None, FIRST, SECOND, richer, WON, None]
    assert [frame.enemy_actions for frame in frames] == [None, ACTIONS, ACTIONS, ACTIONS, None, None]
    assert [frame.after_gap for frame in frames] == [True] + [False] * 5
    assert frames[1].levels == {"Jotunn": 3, "Nixe": 4}
    assert ({frame.provenance for frame in frames}, said) == ({"live"}, [])


@pytest.mark.parametrize(
    "interruption",
    [
        moment({"Phase": "Dialogue", "Error": "unreadable"}),
        moment({"Phase": "Dialogue"}, "Error", "Exception:oops"),
        moment(FIRST, "Transition", "InTransition"),
        moment((state(Round=5), state(Round=6))),
    ],
    ids=["menu", "menu while /ready fails", "transition", "state moved between requests"],
)
def test_what_interrupts_a_fight_gives_no_frame(interruption):
    frames, said = polled(moment(FIRST), interruption, moment(SECOND))
    assert (states(frames), said) == ([FIRST, SECOND], [])


def test_a_fight_ends_though_the_next_state_is_unreadable():
    frames, said = polled(moment(FIRST), moment(b"{", "Exploration"), moment(FIRST))
    assert (states(frames), len(said)) == ([FIRST, None, FIRST], 1)


BAD_REPLIES = GARBLED | {
    "500": (Reply({"error": "Timed out waiting for main thread\x1b"}, 500), "HTTP 500"),
    "redirect": (Reply(b"", 307, {"Location": "/combat/action"}), "HTTP 307"),
    "bomb": (Reply(gzip.compress(b" " * 20_000_000), 200, {"Content-Encoding": "gzip"}), "is compressed"),
    "short": (Reply(b"{", 200, {"Content-Length": 50}), "was cut short"),
    "empty": (b"", "is empty"),
}


@pytest.mark.parametrize("kind", BAD_REPLIES)
def test_a_bad_reply_is_said_once_and_costs_nothing_else(kind):
    bad, cause = BAD_REPLIES[kind]
    frames, (message,) = polled(moment(FIRST), moment(bad), moment(bad), moment(SECOND))
    assert states(frames) == [FIRST, SECOND]
    assert [frame.after_skip for frame in frames] == [False, True]
    assert cause in message
    assert "/state" in message
    assert message.isprintable()


def test_a_mod_that_hangs_is_waited_for(monkeypatch):
    monkeypatch.setattr(harness, "READ_SECONDS", 1.5)
    frames, (message,) = polled(moment(SILENCE), moment(FIRST))
    assert states(frames) == [FIRST]
    assert "no whole reply" in message


@pytest.mark.parametrize("failure", [{"success": False, "error": "Not in combat"}, NOT_FOUND, {}, b"{"])
def test_a_frame_comes_without_enemy_actions_that_fail(failure):
    failing = [moment(each, actions=failure) for each in (FIRST, SECOND, state(Round=3))]
    frames, (message,) = polled(moment(FIRST), *failing)
    assert [frame.enemy_actions for frame in frames] == [ACTIONS, None, None]
    assert "/combat/enemy-actions" in message


@pytest.mark.parametrize(("dialect", "flag"), [(dialect_a, "readyForInput"), (dialect_b, "ReadyForInput")])
def test_an_older_mod_is_followed_by_the_flags_in_its_state(dialect, flag):
    first, busy, won = dialect(FIRST), dialect(SECOND) | {flag: False}, dialect(WON) | {flag: False}
    shown = (first, busy, won, won, {"phase": "EXPLORATION"})
    frames, said = polled(*(moment(each, ready=NOT_FOUND) for each in shown))
    assert (states(frames), said) == ([first, won, None], [])


@pytest.mark.parametrize(
    ("mark", "headers"),
    [({"standin": True}, {}), ({"AetherJudge": {"Format": 1}}, {}), ({}, {"x-aetherjudge": "stand-in"})],
)
def test_a_stand_in_is_never_labelled_live(mark, headers):
    frames, _ = polled(moment(FIRST | mark), OUTSIDE, headers=headers)
    assert [frame.provenance for frame in frames] == ["stand-in", "stand-in"]


def test_a_lost_connection_is_said_once_and_marks_the_next_frame():
    down, said = moment(FIRST, ready=HANG_UP), []
    with mock_mod(moment(FIRST), down, down, down, moment(FIRST), moment(SECOND)) as address:
        frames = list(islice(open_source(address, said.append, interval=0), 3))
    assert [frame.after_gap for frame in frames] == [True, True, False]
    assert ["waiting" in said[0], said[1:]] == [True, [f"{address}: connected"]]


@pytest.mark.parametrize("scheme", ["http", "ws"])
def test_nobody_listening_is_an_error_or_is_waited_for(scheme):
    stop, said = threading.Event(), []
    with unanswered_port() as port:
        address = f"{scheme}://127.0.0.1:{port}"
        with pytest.raises(InputError, match=r"cannot connect.*start the game"):
            read_all(address)
        assert not list(open_source(address, lambda text: (said.append(text), stop.set()), stop=stop))
    assert "waiting" in said[0]


def test_no_proxy_is_used(monkeypatch):
    with unanswered_port() as port:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{port}")
        assert states(polled(moment(FIRST))[0]) == [FIRST]


def test_the_example_payloads_and_the_real_capture_arrive_unchanged(shared):
    folder = shared / "game" / "harness"
    opening, third, exploring, error, actions = (
        path.read_bytes() for path in sorted(folder.glob("examples/*.json"))
    )
    captured = (folder / "captured" / "round1.json").read_bytes()
    frames, (message,) = polled(
        moment(exploring, "Exploration"),
        moment(opening),
        moment(error),
        moment(third, actions=actions),
        moment(captured, ready=NOT_FOUND),
    )
    assert states(frames) == [None, *map(json.loads, (opening, third, captured))]
    assert (frames[2].enemy_actions, frames[2].levels) == (json.loads(actions), {"Cherufe": 1})
    assert "Game not ready for input" in message
