"""Read the frames that a hook inside the game sends over a WebSocket. Nothing is sent, not even a ping."""

import itertools
import socket
from collections.abc import Generator, Iterator
from contextlib import ExitStack

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from aetherjudge.aethermancer.live.frames import STAND_IN_HEADER, Frame
from aetherjudge.aethermancer.live.sources.feed import Feed, Lost, reconnecting
from aetherjudge.aethermancer.live.sources.payload import served_by_stand_in
from aetherjudge.aethermancer.live.sources.stream import read_message

HARD_CAP = 32_000_000
"""A message up to this size is taken in and skipped. A larger one closes the connection."""

_CONNECT_SECONDS = 5.0
_STOP_CHECK_SECONDS = 0.1
_REMEDY = "start the game with its hook, or check the address"


def websocket_frames(address: str, endpoint: tuple[str, int], feed: Feed) -> Iterator[Frame]:
    numbers = itertools.count(1)

    def connection() -> Generator[Frame, None, None]:
        with ExitStack() as stack:
            hook = _connected(address, endpoint, stack)
            feed.reached = True
            labels = hook.response.headers.get_all(STAND_IN_HEADER) if hook.response else []
            stand_in = served_by_stand_in({STAND_IN_HEADER: ",".join(labels)})
            while not feed.stop.is_set():
                try:
                    raw = hook.recv(_STOP_CHECK_SECONDS, decode=False)
                except TimeoutError:
                    continue
                except WebSocketException as error:
                    raise Lost(str(error)) from error
                if frame := read_message(raw, f"{address}, message {next(numbers)}", feed, stand_in):
                    yield frame

    return reconnecting(address, _REMEDY, connection, feed)


def _connected(address: str, endpoint: tuple[str, int], stack: ExitStack) -> ClientConnection:
    try:
        # With a socket of our own, neither a proxy nor a redirect can take us to another address.
        link = stack.enter_context(socket.create_connection(endpoint, _CONNECT_SECONDS))
        link.settimeout(None)
        link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        return stack.enter_context(
            connect(
                address,
                sock=link,
                proxy=None,
                compression=None,
                open_timeout=_CONNECT_SECONDS,
                ping_interval=None,
                close_timeout=1,
                max_size=HARD_CAP,
                max_queue=2,
            )
        )
    except (OSError, ValueError, WebSocketException) as error:
        raise Lost(str(error) or type(error).__name__) from error
