"""Polling the AethermancerHarness mod for the moments at which the player can move."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.sources.client import ModClient, NoSuchRoute, Route
from aetherjudge.aethermancer.live.sources.feed import Feed, reconnecting
from aetherjudge.aethermancer.live.sources.pace import Pace
from aetherjudge.aethermancer.live.sources.payload import folded, outside_combat, phase_of, scrubbed
from aetherjudge.aethermancer.mod import wire
from aetherjudge.aethermancer.mod.document import Unusable, combat_state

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
