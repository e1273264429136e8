"""Servers on loopback that play a script: the mod over HTTP, and a hook over a WebSocket."""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mod_states import enemy, state
from websockets.sync.server import serve

from aetherjudge.aethermancer.live.sources.address import open_source

ROUTES = ("/ready", "/state", "/combat/enemy-actions")
ACTIONS = {"success": True, "enemies": [{"index": 0, "name": "Naga", "intentions": [], "skills": []}]}
EXPLORING = {"Party": [{"Name": "Jotunn", "Level": 3}, {"Name": "Nixe", "Level": 4}], "Phase": "Exploration"}
HANG_UP = object()
SILENCE = object()

_GOOD = json.dumps(state()).encode()
GARBLED = {
    "torn": (_GOOD[:200], "is not valid JSON"),
    "oversized": (json.dumps(state(Padding="x" * 3_000_000)).encode(), "is over 1 MB"),
    "not UTF-8": (_GOOD.replace(b"Naga", b"Nag\xe1"), "is not UTF-8"),
    "bottomless": (b"[" * 200_000, "nested over 32"),
    "deep": (b'{"Phase": "Exploration", "X": ' + b"[" * 40 + b"]" * 40 + b"}", "nested over 32"),
    "repeated key": (_GOOD.replace(b'"Gold"', b'"round"'), "occurs twice"),
    "NaN": (_GOOD.replace(b'"Gold": 5', b'"Gold": NaN'), "not a usable number"),
    "endless number": (_GOOD.replace(b'"Gold": 5', b'"Gold": ' + b"9" * 5000), "digits"),
    "list": (b"[1]", "is not a JSON object"),
    "no enemies": (json.dumps(state(Enemies=[])).encode(), "Enemies"),
    "escape in a name": (json.dumps(state(Enemies=[enemy("\x1b[2J")])).encode(), "is no name"),
    "surrogate in a name": (json.dumps(state(Enemies=[enemy("\ud800")])).encode(), "Enemies.0"),
    "error": (b'{"success": false, "error": "Not\\u001b[2J now\\ud800"}', "is an error reply"),
}


@dataclass
class Reply:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def moment(shown, phase="Combat", block=None, actions=ACTIONS, ready=None):
    """The replies of one poll. A tuple gives one reply after another."""
    flags = {"Ready": block is None, "Phase": phase, "Details": {}}
    flags |= {"BlockReason": block} if block else {}
    return dict(zip(ROUTES, (ready or flags, shown, actions), strict=True))


def encoded(body):
    return body if isinstance(body, bytes) else json.dumps(body).encode()


def read_all(address, **options):
    said = []
    return list(open_source(str(address), said.append, **{"interval": 0, "follow": False} | options)), said


@contextmanager
def unanswered_port():
    """A port of our own on which nobody listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@contextmanager
def mock_mod(*moments, headers=None):
    """Each /ready moves to the next moment. After the last, the server hangs up."""
    script, now, requests, over = iter(moments), {}, [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def parse_request(self):
            parsed = super().parse_request()
            requests.append((self.command, self.path))
            return parsed

        def do_GET(self):
            if self.path == "/ready":
                now.update(next(script, dict.fromkeys(ROUTES, HANG_UP)))
            reply = now[self.path]
            if isinstance(reply, tuple):
                reply, now[self.path] = reply[0], reply[1:] or reply
            if reply is SILENCE:
                over.wait()
            elif reply is not HANG_UP:
                self.answer(reply if isinstance(reply, Reply) else Reply(reply))

        def answer(self, reply):
            body = encoded(reply.body)
            self.send_response(reply.status)
            for name, value in ({"Content-Length": len(body)} | (headers or {}) | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            over.set()
            server.shutdown()
    assert requests
    assert set(requests) <= {("GET", route) for route in ROUTES}


@contextmanager
def mock_hook(*connections, stay=False, **options):
    """Each connection gets the next list of messages. A tuple is sent in fragments."""
    script, heard = iter(connections), []

    def handler(client):
        for message in next(script, ()):
            client.send(message if isinstance(message, tuple) else encoded(message), text=True)
        if not stay:
            client.close()
        with suppress(Exception):
            heard.extend(client)

    with serve(handler, "127.0.0.1", 0, **options) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}/rounds"
    assert not heard
