"""Listening on loopback, and a small keep-alive HTTP server that can hang up on its clients."""

import contextlib
import errno
import socket
import socketserver
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from typing import Any

from aetherjudge.aethermancer.live.frames import STAND_IN_HEADER
from aetherjudge.io.errors import InputError

Send = Callable[[int, str], None]
Respond = Callable[[str, str, Send], None]
"""Given the method and the request's target, it sends a status and a JSON text."""

MARK = (STAND_IN_HEADER, "stand-in")
_LOOPBACK = ("127.0.0.1", "localhost")
_LARGEST_BODY = 1 << 20


def listen(host: str, port: int) -> list[socket.socket]:
    """On IPv6 too where that exists, since Windows tries it first for `localhost`, and waits."""
    if host not in _LOOPBACK:
        raise InputError(f"host {host!r}: the stand-in serves this computer only; use 127.0.0.1")
    if not 0 <= port <= 65535:
        raise InputError(f"port {port}: is no port; give one up to 65535, or 0 for a free one")
    remedy = "close what uses it, or give another port (0 picks a free one)"
    try:
        first = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
        raise InputError(f"port {port}: {cause}; {remedy}") from error
    try:
        return [first, socket.create_server(("::1", first.getsockname()[1]), family=socket.AF_INET6)]
    except OSError as error:
        if port and error.errno == errno.EADDRINUSE:
            first.close()
            raise InputError(f"port {port}: is in use; {remedy}") from error
        return [first]


class HttpServer(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, listener: socket.socket, respond: Respond) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.respond = respond
        self.clients: set[socket.socket] = set()

    def process_request(self, request: Any, client_address: Any) -> None:
        self.clients.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self.clients.discard(request)
        super().close_request(request)

    def stop(self) -> None:
        self.shutdown()
        self.server_close()
        for client in list(self.clients):
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    server: HttpServer
    protocol_version = "HTTP/1.1"
    # Buffered, so that a reply is one write and never waits for a delayed ACK.
    wbufsize = _LARGEST_BODY
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()

    def finish(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().finish()

    def end_headers(self) -> None:
        self.send_header(*MARK)
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """A poller would fill the terminal."""

    def _serve(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if length.isdecimal() and len(length) < 10 and int(length) <= _LARGEST_BODY:
            self.rfile.read(int(length))
        else:
            self.close_connection = True
        self.server.respond(self.command, self.path, self._send)

    def _send(self, status: int, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)
        self.wfile.flush()

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _serve
