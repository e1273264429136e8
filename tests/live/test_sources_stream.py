import codecs
import json
import subprocess
import sys
import threading
import tracemalloc
from itertools import islice

import pytest
from mock_sources import ACTIONS, EXPLORING, GARBLED, encoded, mock_hook, read_all
from mod_states import state

from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.sources.address import open_source
from aetherjudge.io.errors import InputError

FIRST, SECOND, THIRD = (state(Round=number) for number in (1, 2, 3))


def jsonl(*messages):
    return b"".join(encoded(each) + b"\n" for each in messages)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rounds.jsonl"


@pytest.fixture
def from_file(path):
    def read(*messages):
        path.write_bytes(jsonl(*messages))
        return read_all(path)

    return read


def from_socket(*messages):
    with mock_hook(messages) as address:
        return read_all(address)


@pytest.fixture(params=["file", "socket"])
def streamed(request, from_file):
    return from_file if request.param == "file" else from_socket


def states(frames):
    return [frame.state for frame in frames]


def test_bare_states_and_frames_mix(streamed):
    told = {"State": SECOND, "enemyActions": ACTIONS, "COMBAT": 7, "acted": [], "moves": None, "Tick": 1}
    frames, said = streamed(EXPLORING, {"phase": "Merchant"}, FIRST, b" ", told, {"state": None})
    levels = {"Jotunn": 3, "Nixe": 4}
    assert (states(frames), said) == ([None, FIRST, SECOND, None], [])
    assert frames[2] == Frame(
        provenance="live", state=SECOND, enemy_actions=ACTIONS, levels=levels, combat="7", acted=()
    )
    assert [frame.after_gap for frame in frames] == [True, False, False, False]


def test_levels_are_read_as_the_numbers_of_a_state_are(from_file):
    party = [{"name": name, "level": level} for name, level in zip("ABCD", (3.0, "4", 0, True), strict=True)]
    frames, _ = from_file({"phase": "EXPLORATION", "party": [*party, 5]}, FIRST)
    assert frames[1].levels == {"A": 3, "B": 4}


BAD_MESSAGES = GARBLED | {
    "later format": ({"format_version": 2, "state": {"anything": 1}}, "format 2, which needs a later"),
    "bad field": ({"state": FIRST, "levels": {"Nixe": 0}}, "levels.Nixe"),
    "bad label": ({"state": FIRST, "provenance": "synthetic"}, "provenance"),
    "state as text": ({"state": "Combat"}, "is not a combat state"),
    "something else": ({"event": "tick"}, "neither a frame nor a state"),
}


@pytest.mark.parametrize("kind", BAD_MESSAGES)
def test_a_bad_message_costs_only_itself(streamed, kind):
    bad, cause = BAD_MESSAGES[kind]
    frames, (message,) = streamed(FIRST, bad, SECOND, THIRD)
    assert states(frames) == [FIRST, SECOND, THIRD]
    assert [frame.after_skip for frame in frames] == [False, True, False]
    assert cause in message
    assert "line 2" in message or "message 2" in message
    assert message.isprintable()


def test_a_recording_replays_as_it_was(from_file):
    recorded = [
        Frame(provenance="stand-in", state=FIRST, after_gap=True, levels={"Nixe": 2}, enemy_actions=ACTIONS),
        Frame(provenance="stand-in", state=SECOND, after_skip=True, moves=("Nixe:Basic Attack:Naga",)),
        Frame(provenance="stand-in"),
        Frame(provenance="live", state=FIRST, after_gap=True, combat="b", acted=("Nixe",)),
    ]
    assert from_file(*(frame.model_dump() | {"seen_at": 1.5} for frame in recorded)) == (recorded, [])


@pytest.mark.parametrize("mark", [{"STANDIN": True}, {"AetherJudge": {"Format": 1}}])
def test_a_stand_in_mark_outranks_a_stated_label(from_file, mark):
    frames, _ = from_file({"provenance": "live", "state": FIRST | mark}, EXPLORING, FIRST)
    assert [frame.provenance for frame in frames] == ["stand-in", "stand-in", "live"]


def test_no_control_character_or_lone_surrogate_reaches_a_frame(from_file):
    actions = {"enemies": [{"name\x07": "a\nb\ud800", "description": "two\nlines\x9b"}]}
    (frame,), _ = from_file({"state": FIRST, "enemy_actions": actions, "combat": "\x1b[2J"})
    assert frame.enemy_actions == {
        "enemies": [{"name\ufffd": "a b\ufffd", "description": "two\nlines\ufffd"}]
    }
    assert frame.combat == "\ufffd[2J"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_files_as_windows_writes_them(path, encoding):
    # In UTF-16, one byte of U+010A is that of a line feed.
    line = json.dumps({"state": FIRST, "combat": "\u010a\U0001f525"}, ensure_ascii=False)
    text = "\ufeff" + f"{line}\r\n\r\n" * 40 + f"\ud800\r\n{line}"
    path.write_bytes(text.encode(encoding, "surrogatepass"))
    frames, (message,) = read_all(path)
    assert [frame.combat for frame in frames] == ["\u010a\U0001f525"] * 41
    assert "line 81" in message


def test_an_endless_line_is_not_held_in_memory(path):
    path.write_bytes(jsonl(b" " * 40_000_000 + b"x", FIRST))
    source = open_source(str(path), [].append, follow=False)
    tracemalloc.start()
    frames = list(source)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (states(frames), frames[0].after_skip) == ([FIRST], True)
    assert peak < 8_000_000


class Writer(threading.Event):
    """Takes its next step whenever the source waits, and stops it after the last."""

    def __init__(self, *steps):
        super().__init__()
        self.steps = iter(steps)

    def wait(self, timeout=None):
        next(self.steps, self.set)()


def test_a_file_is_followed_as_it_grows_and_is_replaced(path):
    def append(data):
        return lambda: path.write_bytes(path.read_bytes() + data)

    longer = jsonl(THIRD, SECOND, FIRST)
    path.write_bytes(b"")
    writer = Writer(
        append(codecs.BOM_UTF8[:1]),
        append(codecs.BOM_UTF8[1:] + jsonl(FIRST) + jsonl(SECOND)[:99]),
        append(jsonl(SECOND)[99:]),
        lambda: path.write_bytes(longer),
        path.unlink,
        lambda: None,
        lambda: path.write_bytes(jsonl(FIRST) + b'{"still being writ'),
    )
    frames, said = read_all(path, follow=True, stop=writer)
    assert states(frames) == [FIRST, SECOND, THIRD, SECOND, FIRST, FIRST]
    assert [frame.after_gap for frame in frames] == [True, False, True, False, False, True]
    assert ["replaced" in message for message in said] == [True, False, True]


def test_standard_input_is_read_as_it_comes_without_a_kernel():
    script = (
        "import sys; from aetherjudge import open_source\n"
        "from aetherjudge.aethermancer.live.sources import harness, websocket\n"
        "print(next(open_source('-', print)).state['Round'], 'numba' in sys.modules)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1) as child:
        child.stdin.write(jsonl(THIRD))
        child.stdin.flush()
        assert (child.stdout.read().split(), child.wait()) == ([b"3", b"False"], 0)


def test_a_message_may_come_in_fragments():
    whole = encoded(FIRST)
    frames, (message,) = from_socket((b" " * 500_000,) * 5, (whole[:50], whole[50:]))
    assert states(frames) == [FIRST]
    assert "over 1 MB" in message


def test_a_socket_is_connected_again():
    said = []
    with mock_hook([FIRST, SECOND], [], [], [SECOND]) as address:
        frames = list(islice(open_source(address, said.append, interval=0), 3))
    assert [frame.after_gap for frame in frames] == [True, False, True]
    assert ["waiting" in said[0], said[1:]] == [True, [f"{address}: connected"]]


def test_a_quiet_socket_can_be_stopped_and_its_header_labels_it():
    def label(_connection, _request, response):
        response.headers["X-AetherJudge"] = "stand-in"

    stop = threading.Event()
    with mock_hook([FIRST], stay=True, process_response=label) as address:
        source = open_source(address, print, stop=stop)
        assert next(source).provenance == "stand-in"
        threading.Timer(0.05, stop.set).start()
        assert not list(source)


def test_a_socket_follows_no_redirect():
    def redirect(connection, request):
        if request.path == "/rounds":
            response = connection.respond(307, "")
            response.headers["Location"] = "/elsewhere"
            return response

    with mock_hook([FIRST], process_request=redirect) as address, pytest.raises(InputError, match="connect"):
        read_all(address)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("", "is empty"),
        (".", "is a folder"),
        ("missing.jsonl", "cannot be read"),
        ("nul\0.jsonl", "cannot be read"),
        ("127.0.0.1:1", "put http:// in front"),
        ("ftp://127.0.0.1:1", "is not read"),
        ("http://", "host and port"),
        ("http://me@127.0.0.1:1", "host and port"),
        ("ws://127.0.0.1:port", "is no address"),
        ("http://[::1", "is no address"),
        ("http://127.0.0.1:1/combat/action", "takes no path"),
    ],
)
def test_a_bad_address_is_refused_before_any_reading(address, cause):
    with pytest.raises(InputError, match=cause):
        open_source(address, print)
