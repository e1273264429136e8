"""The only requests that are ever made of the mod: GETs of three routes that change nothing."""

import time
from enum import Enum
from typing import Any

import httpx

from aetherjudge.aethermancer.live.sources import payload
from aetherjudge.aethermancer.live.sources.feed import Lost
from aetherjudge.aethermancer.mod.document import MOST_BYTES, Unusable, too_large

CONNECT_SECONDS = 5.0
READ_SECONDS = 15.0
"""The mod itself gives up on the game after 10."""


class Route(Enum):
    READY = "/ready"
    STATE = "/state"
    ENEMY_ACTIONS = "/combat/enemy-actions"


class NoSuchRoute(Unusable):
    pass


class ModClient:
    def __init__(self, address: str) -> None:
        self._address = address
        self._http = httpx.Client(
            trust_env=False,
            follow_redirects=False,
            timeout=httpx.Timeout(READ_SECONDS, connect=CONNECT_SECONDS),
            headers={"Accept-Encoding": "identity"},
        )
        self.answered = False
        self.stand_in = False
        """Some reply has shown that this is not the game."""

    def close(self) -> None:
        self._http.close()

    def place(self, route: Route) -> str:
        return self._address + route.value

    def get(self, route: Route) -> dict[str, Any]:
        """Raises Unusable for a bad reply, and Lost if nobody is there."""
        place = self.place(route)
        status, body = self._fetch(route)
        if status == httpx.codes.NOT_FOUND:
            raise NoSuchRoute(f"{place}: does not exist (HTTP 404), so this may not be the mod")
        if status != httpx.codes.OK:
            raise Unusable(f"{place}: answered HTTP {status} ({body[:200].decode(errors='replace')})")
        reply = payload.parse(body, place)
        self.stand_in |= payload.marked_stand_in(reply)
        # A menu that the mod cannot read has an Error too, but its phase holds.
        if (failure := payload.failure_in(reply)) and not payload.outside_combat(reply):
            raise Unusable(f"{place}: is an error reply ({failure})")
        return reply

    def _fetch(self, route: Route) -> tuple[int, bytes]:
        place = self.place(route)
        try:
            with self._http.stream("GET", place) as response:
                self.answered = True
                self.stand_in |= payload.served_by_stand_in(response.headers)
                return response.status_code, _bounded_body(response, place)
        except httpx.ReadTimeout as error:
            raise _too_slow(place) from error
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Lost(str(error) or type(error).__name__) from error


def _bounded_body(response: httpx.Response, place: str) -> bytes:
    # The mod never compresses, and a small compressed reply can unpack to any size.
    if response.headers.get("Content-Encoding", "identity").casefold() != "identity":
        raise Unusable(f"{place}: is compressed, which no reply of the mod is")
    body, deadline = bytearray(), time.monotonic() + READ_SECONDS
    try:
        for chunk in response.iter_raw():
            body += chunk
            if len(body) > MOST_BYTES:
                raise too_large(place)
            if time.monotonic() > deadline:
                raise _too_slow(place)
    except httpx.RemoteProtocolError as error:
        raise Unusable(f"{place}: was cut short") from error
    return bytes(body)


def _too_slow(place: str) -> Unusable:
    return Unusable(f"{place}: gave no whole reply in {READ_SECONDS:g} s")
