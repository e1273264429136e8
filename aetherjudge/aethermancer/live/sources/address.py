"""`open_source`: choose the reader for an HTTP address, a WebSocket address, a file or a pipe."""

import math
import re
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.sources.feed import Feed
from aetherjudge.aethermancer.live.sources.payload import printable
from aetherjudge.aethermancer.mod.document import STANDARD_INPUT
from aetherjudge.io.errors import InputError

_KINDS = "give http://HOST:PORT for the mod, ws://HOST:PORT/PATH, a JSONL file, or - for standard input"


def open_source(
    address: str,
    say: Callable[[str], object],
    *,
    interval: float = 0.2,
    follow: bool = True,
    stop: threading.Event | None = None,
) -> Iterator[Frame]:
    """Iterate over the frames of a running game or of a stream.

    Args:
        address: `http://HOST:PORT` for the mod, `ws://HOST:PORT/PATH` for a hook, a JSONL file, or `-` for
            standard input.
        say: Called with a line of text for whatever is skipped, lost or waited for; `print` will do.
        interval: Seconds between polls.
        follow: Whether to read a file as it grows, and to reconnect when a connection is lost.
        stop: An event that ends the iteration when it is set.

    Raises:
        InputError: At once, for a bad address or interval.
    """
    if not (math.isfinite(interval) and 0 <= interval <= 3600):
        raise InputError(f"an interval of {interval} seconds cannot be used; give 0 to 3600, such as 0.2")
    feed = Feed(say, interval, follow, stop or threading.Event())
    address = address.strip()
    if "://" not in address:
        from aetherjudge.aethermancer.live.sources.stream import line_frames

        return line_frames(_readable(address), feed)

    scheme, host, port, path = _split(address)
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    if scheme == "ws":
        from aetherjudge.aethermancer.live.sources.websocket import websocket_frames

        return websocket_frames(f"ws://{authority}{path}", (host, port), feed)
    if path.strip("/"):
        raise _bad(address, f"the mod's address takes no path; give http://{authority}")
    from aetherjudge.aethermancer.live.sources.harness import harness_frames

    return harness_frames(f"http://{authority}", feed)


def _split(address: str) -> tuple[str, str, int, str]:
    try:
        parts = urlsplit(address)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError as error:
        raise _bad(address, f"is no address ({error}); {_KINDS}") from error
    if parts.scheme not in ("http", "ws"):
        raise _bad(address, f"{parts.scheme}:// is not read; {_KINDS}")
    if not re.fullmatch(r"[\w.:-]+", host) or port == 0 or "@" in parts.netloc or re.search(r"\s", address):
        raise _bad(address, f"is not a plain host and port; {_KINDS}")
    return parts.scheme, host, port or 80, parts.path + (f"?{parts.query}" if parts.query else "")


def _readable(address: str) -> Path:
    if not address:
        raise InputError(f"the address is empty; {_KINDS}")
    path = Path(address)
    if path == STANDARD_INPUT:
        return path
    try:
        path = path.expanduser()
        path.stat()
        if path.is_dir():
            raise _bad(address, "is a folder; name the JSONL file inside it")
        # Opening a pipe would wait for its writer.
        if path.is_file():
            path.open("rb").close()
    except InputError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        if re.fullmatch(r"[\w.-]+:\d+(/.*)?", address):
            raise _bad(address, "lacks its kind; put http:// in front for the mod, or ws://") from error
        raise _bad(address, f"cannot be read ({getattr(error, 'strerror', error)}); {_KINDS}") from error
    return path


def _bad(address: str, fault: str) -> InputError:
    return InputError(printable(f"{address:.300}: {fault}"))
