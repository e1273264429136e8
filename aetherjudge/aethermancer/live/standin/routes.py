"""The mod's HTTP routes, answered from one beat of the stand-in."""

from typing import Any
from urllib.parse import parse_qs

from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.live.standin.playhead import Beat
from aetherjudge.aethermancer.mod.names import species_of

Json = dict[str, Any]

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
