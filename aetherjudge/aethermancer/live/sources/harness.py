"""Poll the AethermancerHarness mod over HTTP for the moments at which the player can move.

The only requests ever made are GETs of the three `Route`s, none of which changes the game.
"""

import time
from collections.abc import Generator, Iterator
from contextlib import closing
from enum import Enum
from typing import Any

import httpx

from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.sources import payload
from aetherjudge.aethermancer.live.sources.feed import Feed, Lost, reconnecting
from aetherjudge.aethermancer.live.sources.payload import folded, outside_combat, phase_of, scrubbed
from aetherjudge.aethermancer.mod import wire
from aetherjudge.aethermancer.mod.document import MOST_BYTES, Unusable, combat_state, too_large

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


_SHARE_OF_THE_QUIET = 0.25
_MOST_INTERVALS = 10
_MOST_SECONDS = 2.0


class Pace:
    """How often to ask for `/state`, which searches the whole scene on the game's main thread.

    The longer nothing has changed, the less is asked. An interval of 0 never backs off.
    """

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._seen: dict[str, object] = {}
        self._changed = self._read = time.monotonic()

    def note(self, subject: str, reply: object) -> None:
        """A reply unlike the last on its subject ends the back-off."""
        if subject not in self._seen or self._seen[subject] != reply:
            self._seen[subject], self._changed = reply, time.monotonic()

    def take_turn(self) -> bool:
        """Whether to read the state in this poll."""
        now = time.monotonic()
        if self._read > self._changed and now - self._read < self._gap:
            return False
        self._read = now
        return True

    @property
    def pause(self) -> float:
        """Until the next poll. It stays short, since `/ready` is what shows that a move has begun."""
        return max(self._interval, min(self._gap, 2 * self._interval))

    @property
    def _gap(self) -> float:
        quiet = time.monotonic() - self._changed
        return min(_SHARE_OF_THE_QUIET * quiet, _MOST_INTERVALS * self._interval, _MOST_SECONDS)


_REMEDY = "start the game with the AethermancerHarness mod, or check the address"
_MOST_REMEMBERED = 100

# /ready gives these before it has looked for a fight.
_UNDECIDED = {"unknown", "error", "sceneloading", "transition", "scenetransition"}


def harness_frames(address: str, feed: Feed) -> Iterator[Frame]:
    def connection() -> Generator[Frame, None, None]:
        with closing(ModClient(address)) as client:
            poller = _Poller(client, feed)
            while not feed.stop.is_set():
                try:
                    frame = poller.poll()
                finally:
                    feed.reached |= client.answered
                if frame:
                    yield frame
                feed.stop.wait(poller.pace.pause)

    return reconnecting(address, _REMEDY, connection, feed)


class _Poller:
    """Lasts for one connection."""

    def __init__(self, client: ModClient, feed: Feed) -> None:
        self._client, self._feed = client, feed
        self.pace = Pace(feed.interval)
        self._said: set[str] = set()
        self._decided = False
        """The last frame showed a side dead."""
        self._actions_fail = False

    def poll(self) -> Frame | None:
        try:
            frame = self._look()
        except Unusable as fault:
            self._skip(fault)
            return None
        if frame is None or self._feed.repeats(frame):
            return None
        self.pace.note("frame", frame)
        if frame.state is not None:
            self._said.clear()
        return self._feed.stamped(frame)

    def _skip(self, fault: Unusable) -> None:
        self._feed.skipped = True
        if fault.cause not in self._said:
            if len(self._said) == _MOST_REMEMBERED:
                self._said.clear()
            self._said.add(fault.cause)
            self._feed.skip(fault.cause)

    def _look(self) -> Frame | None:
        try:
            ready = self._client.get(Route.READY)
        except NoSuchRoute:
            # An older mod has its flags in the state.
            if not self.pace.take_turn():
                return None
            state = self._client.get(Route.STATE)
            return self._no_combat(state) if outside_combat(state) else self._combat(state, ready=True)

        phase, flags = phase_of(ready), folded(ready)
        if not phase or not isinstance(flags.get("ready"), bool):
            raise Unusable(f"{self._client.place(Route.READY)}: lacks Ready or Phase")
        self.pace.note("ready", ready)
        if not self.pace.take_turn():
            return None
        if phase != "combat":
            return self._after_combat(phase)
        if not flags["ready"] and not str(flags.get("blockreason")).casefold().startswith("combatended"):
            return None
        state = self._client.get(Route.STATE)
        # /state puts menus first, so one that is open over the fight hides it.
        return None if outside_combat(state) else self._combat(state, flags["ready"])

    def _after_combat(self, phase: str) -> Frame | None:
        try:
            state = self._client.get(Route.STATE)
        except Unusable as fault:
            if phase in _UNDECIDED:
                raise
            self._skip(fault)
            return self._no_combat({})
        if not outside_combat(state):
            return self._combat(state, ready=False)
        if phase in _UNDECIDED and phase_of(state) != "exploration":
            return None
        return self._no_combat(state)

    def _no_combat(self, state: dict[str, Any]) -> Frame:
        self._feed.note_party(state)
        self._decided = False
        return self._frame(None, None)

    def _combat(self, state: dict[str, Any], ready: bool) -> Frame | None:
        shown = combat_state(state, self._client.place(Route.STATE))
        self.pace.note("combat", state)
        if _one_side_dead(shown):
            # The state still changes while rewards are paid.
            already, self._decided = self._decided, True
            return None if already else self._frame(state, None)
        if not (ready and shown.ready_for_input and shown.is_player_turn):
            return None
        actions, fault = self._enemy_actions()
        # Requests are not atomic: the intents belong to this state only if it has stood still.
        again = self._client.get(Route.STATE)
        self.pace.note("combat", again)
        if again != state:
            return None
        if fault and not self._actions_fail:
            self._feed.say(f"{fault}; going on with only each enemy's first intent")
        self._actions_fail, self._decided = bool(fault), False
        frame, last = self._frame(state, actions), self._feed.last
        if fault and last and last.state == frame.state:
            return self._frame(state, last.enemy_actions)
        return frame

    def _enemy_actions(self) -> tuple[dict[str, Any] | None, str]:
        """The reply, or else why there is none."""
        try:
            reply = self._client.get(Route.ENEMY_ACTIONS)
        except Unusable as fault:
            return None, fault.cause
        if not isinstance(folded(reply).get("enemies"), list):
            return None, f"{self._client.place(Route.ENEMY_ACTIONS)}: lists no enemies"
        return reply, ""

    def _frame(self, state: dict[str, Any] | None, actions: dict[str, Any] | None) -> Frame:
        return Frame(
            provenance="stand-in" if self._client.stand_in else "live",
            state=scrubbed(state),
            enemy_actions=scrubbed(actions),
            levels=self._feed.levels,
        )


def _one_side_dead(state: wire.State) -> bool:
    return any(not any(each.alive for each in side) for side in (state.allies, state.enemies))
