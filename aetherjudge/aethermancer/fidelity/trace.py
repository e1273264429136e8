"""The events of the simulator's log that a player could see, as a capture's trace holds them."""

from typing import Any

from aetherjudge.aethermancer.combat.codes import event, status
from aetherjudge.aethermancer.combat.linker import Linked
from aetherjudge.aethermancer.fidelity.capture import TraceEvent

_NAMES = {event.CODES[name]: name for name in ("damaged", "healing", "shield", "evade", "staggered", "death")}
_NAMES |= {event.GAINED + code: name for name, code in status.CODES.items()}


def visible_trace(log: Any, linked: Linked) -> list[TraceEvent]:
    events = zip(log["kind"].tolist(), log["actor"].tolist(), log["amount"].tolist(), strict=True)
    return [(_NAMES[kind], linked.names[actor], amount) for kind, actor, amount in events if kind in _NAMES]
