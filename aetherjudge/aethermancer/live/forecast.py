"""Where a plan is forecast to lead by the player's next turn, and what it costs on the way."""

from collections.abc import Sequence
from dataclasses import dataclass

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT, FIRST_ENEMY, UNITS
from aetherjudge.aethermancer.game import Aethermancer

CAVEAT = (
    "Costs and comparisons are forecasts, and only up to your next turn. Crits, evasion and later rounds can "
    "change them. HP comes back after the fight; Corruption and spent charges do not."
)


@dataclass(frozen=True)
class Cost:
    """What the player's side is forecast to pay for a plan. A figure below 0 is a gain."""

    hp: int
    """HP lost, less HP healed."""
    corruption: int
    charges: int
    deaths: tuple[str, ...]
    whole_turn: bool
    """False if the plan leaves moves to make, so that the enemies' reply is not counted."""

    def __str__(self) -> str:
        figures = (
            (self.hp, "HP", "healed"),
            (self.corruption, "Corruption", "removed"),
            (self.charges, plural("charge", max(0, self.charges)), "regained"),
        )
        paid = (f"{n} {name}" if n >= 0 else f"0 {name} ({-n} {gain})" for n, name, gain in figures)
        parts = [", ".join(paid)]
        parts += [f"{name} dies" for name in self.deaths]
        parts += [] if self.whole_turn else ["that is before your other moves and the enemies' reply"]
        return "; ".join(parts)


def plural(noun: str, count: int) -> str:
    return noun if abs(count) == 1 else f"{noun}s"


@dataclass(frozen=True)
class Forecast:
    end: Position
    outcome: str | None
    cost: Cost
    health: str
    """Each monster's HP at the end."""
    score: float | None


def forecast(game: Aethermancer, start: Position, plan: Sequence[Move], score: float | None) -> Forecast:
    end = start
    for move in plan:
        end = game.apply(end, move)
    before, after = game.facts(start), game.facts(end)
    cost = Cost(
        hp=before["ally_hp"] - after["ally_hp"],
        # The fallen count too, or losing a monster would look like a cure.
        corruption=_corruption(end) - _corruption(start),
        charges=before["artifact_charges"] - after["artifact_charges"],
        deaths=tuple(
            start.linked.names[slot] for slot in sorted(standing(start) - standing(end)) if slot < FIRST_ENEMY
        ),
        whole_turn=game.decision_ended(start, end),
    )
    return Forecast(end, game.outcome(end), cost, _health(start, end), score)


def standing(position: Position) -> set[int]:
    """The slots of those who are still in the fight."""
    return {slot for slot in range(UNITS) if position.header.alive >> slot & 1}


def _corruption(position: Position) -> int:
    return int(position.record["units"]["corruption"][:AETHERMANCER_SLOT].sum())


def _health(start: Position, end: Position) -> str:
    units, left = end.record["units"], standing(end)

    def fate(slot: int) -> str:
        return str(units["hp"][slot]) if slot in left else "captured" if units["captured"][slot] else "dead"

    return ", ".join(f"{start.linked.names[slot]} {fate(slot)}" for slot in sorted(standing(start)))
