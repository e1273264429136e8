"""Step through the stand-in's script, and answer the mod's HTTP routes from the current step."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from urllib.parse import parse_qs

from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.standin.script import ScriptMoment, hooked
from aetherjudge.aethermancer.mod.names import species_of
from aetherjudge.aethermancer.mod.writer import Json


@dataclass(frozen=True)
class Beat:
    """A moment, or the enemies' turn after one."""

    moment: ScriptMoment
    frame: Frame | None = None
    """What a hook sends as it begins."""
    enemy_turn: bool = False

    @property
    def requests(self) -> tuple[str, ...]:
        """The requests that read it in full."""
        if self.enemy_turn:
            return ("/ready",)
        if self.moment.position is None or self.moment.final or self.moment.decided:
            return ("/ready", "/state")
        return ("/ready", "/state", "/combat/enemy-actions", "/state")


def beats(played: Iterable[ScriptMoment]) -> Iterator[Beat]:
    before: ScriptMoment | None = None
    for moment, frame in hooked(played):
        if before and moment.moves and moment.state["Round"] != before.state["Round"]:
            yield Beat(before, enemy_turn=True)
        yield Beat(moment, frame)
        before = moment


class Playhead:
    """In lock-step it moves on when a beat has been read; otherwise, when told to."""

    def __init__(self, played: Iterable[ScriptMoment], *, lock_step: bool) -> None:
        rest = beats(played)
        # The first moves may have to compile the simulator, and no request should wait for that.
        self._rest = chain(list(islice(rest, 5)), rest)
        self.beat = next(self._rest)
        self._next = next(self._rest, None)
        self._lock_step = lock_step
        self._lock = threading.RLock()
        self._requests = 0

    def advance(self) -> bool:
        """False at the last beat, which stays."""
        with self._lock:
            if self._next is None:
                return False
            self.beat, self._next, self._requests = self._next, next(self._rest, None), 0
            return True

    def read(self, path: str) -> tuple[Beat, bool]:
        """The beat to answer a request from, and whether this request ends the reading of the last."""
        with self._lock:
            beat, last = self.beat, self._next is None
            if path == beat.requests[0]:
                self._requests = 1
            elif beat.requests[self._requests : self._requests + 1] == (path,):
                self._requests += 1
            done = self._requests == len(beat.requests)
            if done and self._lock_step:
                self.advance()
            return beat, done and last


READING = ("/health", "/ready", "/state", "/actions", "/combat/enemy-actions")
CHANGING = (
    "/combat/preview", "/combat/action", "/combat/start", "/choice", "/npc/dialogue-choice", "/npc/interact",
    "/exploration/teleport", "/exploration/interact", "/exploration/loot-all",
)  # fmt: skip


def answer(method: str, path: str, query: str, beat: Beat, content: Content) -> tuple[int, Json]:
    """The status and the body."""
    match path:
        case "/health":
            return 200, {"status": "ok", "gameReady": True}
        case "/ready":
            return 200, _ready(beat)
        case "/state" if parse_qs(query).get("format") == ["text"]:
            return 400, _error("Text format not supported. Use JSON.")
        case "/state":
            return 200, beat.moment.state
        case "/actions":
            return 200, _actions(beat, content)
        case "/combat/enemy-actions":
            return 200, beat.moment.enemy_actions or _error("Not in combat")
    if path not in CHANGING:
        return 404, {"error": "Not found", "endpoints": [*READING, *CHANGING]}
    if method != "POST":
        return 405, _error("Method not allowed")
    return 200, _error("This is a stand-in, which plays itself")


def _error(text: str) -> Json:
    return {"success": False, "error": text}


def _block(beat: Beat) -> str | None:
    if beat.enemy_turn:
        return f"EnemyTurn:{species_of(_living(beat.moment.state['Enemies'])[0])}"
    return "CombatEnded:CombatFinished" if beat.moment.final else None


def _ready(beat: Beat) -> Json:
    state = beat.moment.state
    details = {"IsPriorityLayerOpen": False, "IsPaused": False, "GameState": f"In{state['Phase']}"}
    if block := _block(beat):
        return {"Ready": False, "Phase": state["Phase"], "BlockReason": block, "Details": details}
    if beat.moment.position:
        details |= {"CombatState": "Idle", "IsPlayerTurn": True, "PendingTriggers": 0}
    return {"Ready": True, "Phase": state["Phase"], "Details": details}


def _actions(beat: Beat, content: Content) -> Json:
    state = beat.moment.state
    if beat.moment.position is None:
        return {"Actions": [], "Error": "Not in combat"}
    if beat.enemy_turn or state["CurrentActorIndex"] < 0:
        return {"Actions": [], "WaitingFor": "enemy_turn"}
    enemies = _living(state["Enemies"])
    targets = {"enemy": enemies, "all_enemies": enemies, "ally": _living(state["Allies"]), "none": ["self"]}
    actions = [
        {
            "Name": skill["Name"],
            "Cost": skill["Cost"],
            "Targets": [{"Name": name} for name in targets[content.actions[skill["Name"]].target]],
        }
        for skill in state["Allies"][state["CurrentActorIndex"]]["Skills"]
        if skill["CanUse"]
    ]
    return {"Actions": actions}


def _living(side: list[Json]) -> list[str]:
    """As targets, duplicates are numbered again among the living."""
    living = [monster["Name"] for monster in side if not monster["IsDead"]]

    def renumbered(name: str) -> str:
        alike = sorted(each for each in living if species_of(each) == species_of(name))
        return species_of(name) + (f" {alike.index(name) + 1}" if len(alike) > 1 else "")

    return [renumbered(name) for name in living]
