import json
import signal
import socket
import subprocess
import sys

import httpx
import pytest
from polled_frames import harness_frames
from websockets.sync.client import connect

from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.sources.address import open_source
from aetherjudge.aethermancer.live.standin.routes import CHANGING, _living
from aetherjudge.aethermancer.live.standin.script import Script, moments, stream_frames
from aetherjudge.aethermancer.live.standin.server import StandIn
from aetherjudge.io.errors import InputError

SCRIPT = Script(combats=2)
FREE_PORTS = ("--port", "0", "--stream-port", "0")
PATIENCE = 120


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


@pytest.fixture(scope="module")
def sent(game):
    return list(stream_frames(game, SCRIPT))


def client_of(url):
    return httpx.Client(base_url=url, trust_env=False, timeout=PATIENCE)


def frames_in(lines):
    return [Frame.model_validate_json(line) for line in lines]


def test_in_lock_step_the_recipe_reads_every_moment(game):
    blocks = []
    with StandIn(game, SCRIPT, pace=0) as server, client_of(server.url) as client:
        for moment in moments(game, SCRIPT):
            assert not server.finished.is_set()
            while (ready := client.get("/ready").json()).get("BlockReason", "").startswith("EnemyTurn:"):
                blocks.append(ready["Ready"])
            assert ready["Ready"] != moment.final
            assert ready.get("BlockReason") == ("CombatEnded:CombatFinished" if moment.final else None)
            assert ready["Phase"] == moment.state["Phase"]
            assert client.get("/state").json() == moment.state
            if moment.position and not (moment.final or moment.decided):
                assert client.get("/combat/enemy-actions").json() == moment.enemy_actions
                assert client.get("/state").json() == moment.state
        assert server.finished.wait(PATIENCE)
        assert client.get("/state").json()["Phase"] == "Exploration"
    assert set(blocks) == {False}


def received(address):
    said = []
    frames = list(open_source(address, said.append, interval=0, follow=False))
    assert said == []
    return frames


def test_our_poller_gets_exactly_the_harness_frames(game):
    with StandIn(game, SCRIPT, pace=0, exit_when_done=True) as server:
        assert received(server.url) == list(harness_frames(game, SCRIPT))
    assert server.refused == 0


def test_our_stream_client_gets_exactly_the_stream_frames(game, sent):
    with StandIn(game, SCRIPT, pace=0, exit_when_done=True) as server:
        assert received(server.stream_url) == [sent[0].model_copy(update={"after_gap": True}), *sent[1:]]


def test_a_part_of_the_recipe_does_not_move_the_game(game):
    with StandIn(game, SCRIPT, pace=0) as server, client_of(server.url) as client:
        client.get("/ready"), client.get("/state")
        states = []
        for _ in range(3):
            client.get("/ready")
            states += [client.get("/state").json(), client.get("/state").json()]
        assert states == [states[0]] * 6
        actor = states[0]["Allies"][states[0]["CurrentActorIndex"]]
        actions = client.get("/actions").json()["Actions"]
        assert [each["Name"] for each in actions] == [
            each["Name"] for each in actor["Skills"] if each["CanUse"]
        ]


def test_targets_are_numbered_among_the_living():
    side = [{"Name": f"Ooze {number}", "IsDead": number == 1} for number in (3, 1, 2)]
    assert (_living(side), _living(side[:2])) == (["Ooze 2", "Ooze 1"], ["Ooze"])


def test_errors_have_the_mods_shapes_and_every_reply_is_marked(game):
    with StandIn(game, SCRIPT, pace=0) as server, client_of(server.url) as client:
        replies = [client.get(path) for path in ("/HEALTH", "/actions", "/combat/enemy-actions")]
        assert [(each.status_code, each.json()) for each in replies] == [
            (200, {"status": "ok", "gameReady": True}),
            (200, {"Actions": [], "Error": "Not in combat"}),
            (200, {"success": False, "error": "Not in combat"}),
        ]
        assert server.refused == 0
        posts = [client.post(path, json={"actorName": "Ooze"}) for path in CHANGING]
        assert {(each.status_code, each.json()["success"]) for each in posts} == {(200, False)}
        assert server.refused == len(CHANGING)
        wrong = [client.get(path) for path in ("/state/", "/state?format=text", "/combat/action")]
        assert [each.status_code for each in wrong] == [404, 400, 405]
        assert {each.headers["X-AetherJudge"] for each in replies + posts + wrong} == {"stand-in"}


@pytest.mark.parametrize("pace", [0, 0.002])
def test_the_websocket_sends_every_frame_and_hangs_up_when_done(game, sent, pace):
    with StandIn(game, SCRIPT, pace=pace, exit_when_done=True) as server:
        with connect(server.stream_url, proxy=None) as stream:
            assert stream.response.headers["X-AetherJudge"] == "stand-in"
            lines = list(stream)
        assert server.finished.is_set()
    assert frames_in(lines) == sent
    assert {json.loads(line)["format_version"] for line in lines} == {1}


@pytest.mark.parametrize("pace", [0, 0.002])
def test_the_command_appends_the_stream_to_a_file(cli, tmp_path, sent, pace):
    file = tmp_path / "stream.jsonl"
    file.write_text(sent[0].model_dump_json() + "\n")
    ended = cli("standin", *FREE_PORTS, "--jsonl", file, "--combats", 2, "--pace", pace, "--exit", "--json")
    assert ended.json["provenance"] == "stand-in"
    assert len(ended.out.splitlines()) == 1
    assert frames_in(file.read_text("utf-8").splitlines()) == [sent[0], *sent]


def test_it_serves_this_computer_only(game):
    with pytest.raises(InputError, match="this computer only"), StandIn(game, SCRIPT, host="not a host"):
        pass


def test_bad_settings_are_named(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for (option, value), message in [
            (("--port", port), f"port {port}: is in use"),
            (("--stream-port", port), f"port {port}: is in use"),
            (("--port", 70000), "is no port"),
            (("--pace", "nan"), "pace nan"),
            (("--stray", 2), "stray"),
            (("--combats", 0), "combats"),
            (("--jsonl", tmp_path), "cannot be written"),
        ]:
            options = {"--port": 0, "--stream-port": 0, option: value}
            ended = cli("standin", "--exit", *(word for each in options.items() for word in each))
            assert ended.code == 2
            assert message in ended.err


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.slow
def test_ctrl_c_ends_it_cleanly():
    command = [sys.executable, "-m", "aetherjudge", "standin", *FREE_PORTS, "--json"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell starts its background jobs with the signal ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            places = json.loads(process.stdout.readline())
            with client_of(places["url"].replace("127.0.0.1", "localhost")) as client:
                assert client.get("/state").json()["StandIn"] is True
                with connect(places["stream_url"], proxy=None):
                    process.send_signal(signal.SIGINT)
                    _, said = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    assert process.returncode == 0
    assert "stand-in" in said
    assert "Traceback" not in said
