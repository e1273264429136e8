"""Serve the stand-in on loopback: the mod's HTTP routes, and frames by WebSocket or in a file."""

import contextlib
import json
import logging
import math
import queue
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self, TextIO

from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.standin import routes, sockets
from aetherjudge.aethermancer.live.standin.routes import Playhead
from aetherjudge.aethermancer.live.standin.script import Script, moments, stream_frames
from aetherjudge.io.errors import InputError

_PAUSE = 0.25
"""An enemy turn, in moments."""
_GRACE_SECONDS = 2.0
_TICK_SECONDS = 0.02
_SLOWEST_PACE = 3600

_QUIET = logging.getLogger(__name__)
_QUIET.addHandler(logging.NullHandler())


class StandIn:
    """A context manager that serves an imitation of the running game on this computer.

    Within the `with` block, `url` is the address of the mod's routes and `stream_url` that of the WebSocket.
    The event `finished` is set when the script has been played.

    Args:
        game: The simulator whose rules and content to play under.
        script: What to play.
        host: `127.0.0.1` or `localhost`.
        port: The HTTP port; 0 picks a free one.
        stream_port: The WebSocket's port; 0 picks a free one.
        pace: Seconds between moves. At 0, it moves on as soon as a reader has read.
        jsonl: A file to append the frames to as well.
        exit_when_done: Whether to close the ports as soon as the script has been played.
    """

    def __init__(
        self,
        game: Aethermancer,
        script: Script,
        host: str = "127.0.0.1",
        port: int = 0,
        stream_port: int = 0,
        pace: float = 2.0,
        jsonl: Path | None = None,
        exit_when_done: bool = False,
    ) -> None:
        if math.isnan(pace) or not 0 <= pace <= _SLOWEST_PACE:
            raise InputError(f"pace {pace}: is out of range; give seconds from 0 to {_SLOWEST_PACE}")
        self.url = self.stream_url = ""
        self.refused = 0
        """How many requests have tried to change the game."""
        self.finished = threading.Event()
        self._game, self._script, self._pace, self._jsonl = game, script, pace, jsonl
        self._host, self._ports, self._exit_when_done = host, (port, stream_port), exit_when_done
        self._arrived, self._polled, self._read_out, self._closing = (threading.Event() for _ in range(4))
        self._listeners: dict[ServerConnection, queue.SimpleQueue[str]] = {}
        self._counting, self._stopping = threading.Lock(), threading.Lock()
        self._failure: Exception | None = None

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            http, stream = (
                [stack.enter_context(each) for each in sockets.listen(self._host, port)]
                for port in self._ports
            )
            self.url = f"http://{self._host}:{http[0].getsockname()[1]}"
            self.stream_url = f"ws://{self._host}:{stream[0].getsockname()[1]}"
            file = stack.enter_context(_appending(self._jsonl)) if self._jsonl else None
            self._playhead = Playhead(moments(self._own_game(), self._script), lock_step=not self._pace)
            for listener in http:
                polled = sockets.HttpServer(listener, self._respond)
                _start(polled.serve_forever, _TICK_SECONDS)
                stack.callback(polled.stop)
            for listener in stream:
                streamed = serve(
                    self._stream, sock=listener, process_response=_marked, compression=None, logger=_QUIET,
                    close_timeout=_GRACE_SECONDS,
                )  # fmt: skip
                _start(streamed.serve_forever)
                stack.callback(streamed.shutdown)
            stack.callback(self._await_listeners)
            stack.callback(_start(self._run, file).join)
            stack.callback(self._closing.set)
            self._open = stack.pop_all()
        if self._exit_when_done:
            _start(self._close_when_finished)
        return self

    def __exit__(self, *_: object) -> None:
        self._close()
        self.raise_failure()

    def raise_failure(self) -> None:
        """`finished` is also set when playing or writing has failed. This raises that failure."""
        if self._failure:
            raise self._failure

    def _close(self) -> None:
        with self._stopping:
            self._open.close()

    def _close_when_finished(self) -> None:
        while not (self._closing.is_set() or self.finished.wait(_TICK_SECONDS)):
            pass
        self._close()

    def _own_game(self) -> Aethermancer:
        """A game's simulator has one scratch state, so threads cannot share it."""
        game = Aethermancer(self._game.rules)
        game.content = self._game.content
        return game

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        """A thread's failure ends the stand-in, and is raised where the `with` block ends."""
        try:
            yield
        except Exception as error:
            self._failure = error
            self.finished.set()

    def _respond(self, method: str, target: str, send: sockets.Send) -> None:
        path, _, query = target.partition("?")
        path = path.lower()
        with self._counting:
            self.refused += path in routes.CHANGING
        beat, read_out = self._playhead.beat, False
        with self._reporting():
            beat, read_out = self._playhead.read(path)
        self._polled.set()
        self._arrived.set()
        status, body = routes.answer(method, path, query, beat, self._game.content)
        send(status, json.dumps(body, ensure_ascii=False, separators=(",", ":")))
        if read_out:
            self._read_out.set()
            if not self._pace:
                self.finished.set()

    def _run(self, file: TextIO | None) -> None:
        with self._reporting():
            if self._pace:
                self._keep_time(file)
            elif file:
                for line in self._all_lines():
                    _append(file, line)
                self._finish()

    def _keep_time(self, file: TextIO | None) -> None:
        # Nobody can be seen to open a file, so with one the clock starts at once.
        while not (file or self._closing.is_set() or self._arrived.wait(_TICK_SECONDS)):
            pass
        while not self._closing.wait(self._pace * (_PAUSE if self._playhead.beat.enemy_turn else 1)):
            if not self._playhead.advance():
                if self._polled.is_set():
                    self._read_out.wait(_GRACE_SECONDS)
                break
            if frame := self._playhead.beat.frame:
                line = frame.as_line()
                for waiting in list(self._listeners.values()):
                    waiting.put(line)
                if file:
                    _append(file, line)
        self._finish()

    def _finish(self) -> None:
        if not self._closing.is_set():
            self.finished.set()

    def _all_lines(self) -> Iterator[str]:
        for frame in stream_frames(self._own_game(), self._script):
            if self._closing.is_set():
                return
            yield frame.as_line()

    def _stream(self, client: ServerConnection) -> None:
        waiting = self._listeners[client] = queue.SimpleQueue()
        self._arrived.set()
        try:
            with self._reporting(), contextlib.suppress(ConnectionClosed):
                if not self._pace:
                    for line in self._all_lines():
                        client.send(line)
                    # The answer comes after the last frame has arrived.
                    answered = client.ping()
                    while not (self._closing.is_set() or answered.wait(_TICK_SECONDS) or client.close_code):
                        pass
                    self._finish()
                while client.close_code is None and not (self._closing.is_set() and waiting.empty()):
                    with contextlib.suppress(queue.Empty):
                        client.send(waiting.get(timeout=_TICK_SECONDS))
                client.close()
        finally:
            del self._listeners[client]

    def _await_listeners(self) -> None:
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._listeners and time.monotonic() < deadline:
            time.sleep(_TICK_SECONDS)


def _start(work: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, name="stand-in", daemon=True)
    thread.start()
    return thread


def _marked(_client: ServerConnection, _request: Request, response: Response) -> None:
    response.headers.update([sockets.MARK])


@contextlib.contextmanager
def _appending(path: Path) -> Iterator[TextIO]:
    try:
        file = path.open("a", encoding="utf-8", newline="\n")
    except OSError as error:
        raise _unwritable(path, error) from error
    try:
        yield file
    finally:
        # Every line was flushed, so a failure here has been reported already.
        with contextlib.suppress(OSError):
            file.close()


def _append(file: TextIO, line: str) -> None:
    try:
        print(line, file=file, flush=True)
    except OSError as error:
        raise _unwritable(file.name, error) from error


def _unwritable(path: object, error: OSError) -> InputError:
    return InputError(f"{path}: cannot be written ({error.strerror}); choose another file")
