"""CandidateFeaturesV1: fifty whole numbers for each candidate, none of which names a monster or a skill.

They are read off the state, the beam's scores and the forecast of the plan itself. Nothing here plays on.
"""

from collections.abc import Sequence
from typing import NamedTuple

from aetherjudge.aethermancer.combat import setup
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT, ENEMY, FIRST_ENEMY, PLAYER, STEADY, UNITS
from aetherjudge.aethermancer.combat.view import AETHERMANCER
from aetherjudge.aethermancer.distill.export import Candidate, plans_of
from aetherjudge.aethermancer.engines.score import explain
from aetherjudge.aethermancer.engines.weights import POINT, Weights
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.playout import forecast

SCHEMA = "CandidateFeaturesV1"
_TERMS = (
    "outcome", "party", "tempo", "threat", "contextual_damage", "contextual_dot", "poise_progress",
    "aether_stock", "ally_statuses", "enemy_statuses", "artifacts", "capture",
)  # fmt: skip
GROUPS = {
    "beam": (
        "rank", "is_first", "is_second", "score_gap", "log_score_gap", "ties_first", "leaf_gap", "tail_shift",
        "is_first_of_lost_fight",
    ),
    "terms": tuple(f"term_{name}" for name in _TERMS),
    "plan": (
        "moves", "attacks", "area_attacks", "hits", "basic_actions", "free_actions", "artifacts_used",
        "aether_spent", "sustain_moves", "preparing_moves", "summons", "enemies_aimed_at", "aims_at_weakest",
    ),
    "forecast": (
        "wins_now", "allies_lost", "enemies_downed", "ally_hp_change", "weakest_ally", "ally_shield",
        "corruption_gained", "damage_dealt", "weakest_enemy", "enemies_staggered", "ally_aether",
        "enemy_aether",
    ),
    "context": (
        "hp_change_in_long_fight", "statuses_in_long_fight", "damage_to_champion", "hp_change_in_danger",
    ),
}  # fmt: skip
FEATURES = tuple(name for names in GROUPS.values() for name in names)

_WHOLE = 1000
"""Shares are in thousandths."""
_LARGEST_GAP, _LARGEST_TERM = 50 * POINT, 200 * POINT
"""A foreseen defeat is worth a thousand points, which would drown every other difference."""
_ALLIES, _ENEMIES = range(AETHERMANCER_SLOT), range(FIRST_ENEMY, UNITS)


class Described(NamedTuple):
    features: tuple[int, ...]
    """In the order of FEATURES."""
    actor_id: str
    """The form of the first monster to move. It is no part of the fifty."""


def describe(game: Aethermancer, state: Position, candidates: Sequence[Candidate]) -> list[Described]:
    before, terms_before, described = _Board(state), explain(state), []
    for rank, plan in enumerate(plans_of(state, candidates)):
        after = forecast(game, state, plan)
        terms = explain(after)
        values = _of_beam(rank, candidates[rank], candidates[0]) | _of_plan(state, before, plan)
        for name in _TERMS:
            values[f"term_{name}"] = _within(round(POINT * (terms[name] - terms_before[name])), _LARGEST_TERM)
        values |= _of_forecast(before, _Board(after), game.outcome(after) == "victory")
        values |= _in_context(state, before, values)
        described.append(Described(tuple(int(values[name]) for name in FEATURES), _actor_id(state, plan)))
    return described


class _Board:
    def __init__(self, state: Position) -> None:
        record, alive = state.record, state.header.alive
        fields = ("hp", "max_hp", "shield", "corruption", "stagger")
        self.units: dict[str, list[int]] = {name: record["units"][name].tolist() for name in fields}
        self.allies = [slot for slot in _ALLIES if alive >> slot & 1]
        self.enemies = [slot for slot in _ENEMIES if alive >> slot & 1]
        self.aether: list[int] = record["pools"].sum(axis=1).tolist()

    def total(self, field: str, slots: Sequence[int]) -> int:
        return sum(self.units[field][slot] for slot in slots)

    def weakest(self, slots: Sequence[int]) -> int:
        return min((_share(self.units["hp"][at], self.units["max_hp"][at]) for at in slots), default=0)


def _of_beam(rank: int, candidate: Candidate, first: Candidate) -> dict[str, int]:
    gap = first.score - candidate.score
    return {
        "rank": rank,
        "is_first": rank == 0,
        "is_second": rank == 1,
        "score_gap": _within(gap, _LARGEST_GAP),
        "log_score_gap": gap.bit_length(),
        "ties_first": gap == 0,
        "leaf_gap": _within(first.leaf_score - candidate.leaf_score, _LARGEST_GAP),
        "tail_shift": _within(candidate.score - candidate.leaf_score, _LARGEST_GAP),
        "is_first_of_lost_fight": rank == 0 and first.score < Weights.timeout,
    }


def _of_plan(state: Position, board: _Board, plan: Sequence[Move]) -> dict[str, int]:
    own = [move for move in plan if move.actor != AETHERMANCER_SLOT]
    skills = [state.linked.skills[move.actor][move.skill] for move in own]
    purposes, strikes = [each.purpose for each in skills], [each.forecast() for each in skills]
    aims = [move.target for move in plan if move.target in _ENEMIES]
    least = min(board.units["hp"][slot] for slot in board.enemies)
    return {
        "moves": len(plan),
        "attacks": sum(each.kind == setup.ATTACK for each in skills),
        "area_attacks": sum(area for _, _, area in strikes),
        "hits": sum(hits for hits, _, _ in strikes),
        "basic_actions": sum(move.skill == 0 for move in own),
        "free_actions": sum(each.free for each in skills),
        "artifacts_used": len(plan) - len(own),
        "aether_spent": sum(each.price for each in skills),
        "sustain_moves": purposes.count(setup.SUSTAIN),
        "preparing_moves": purposes.count(setup.PREPARE),
        "summons": purposes.count(setup.SUMMON),
        "enemies_aimed_at": len(set(aims)),
        "aims_at_weakest": sum(board.units["hp"][slot] == least for slot in aims),
    }


def _of_forecast(before: _Board, after: _Board, won: bool) -> dict[str, int]:
    def change(field: str) -> int:
        return after.total(field, after.allies) - before.total(field, before.allies)

    party, enemy_hp = before.total("max_hp", before.allies), before.total("hp", before.enemies)
    return {
        "wins_now": won,
        "allies_lost": len(before.allies) - len(after.allies),
        "enemies_downed": len(before.enemies) - len(after.enemies),
        "ally_hp_change": _share(change("hp"), party),
        "weakest_ally": after.weakest(after.allies),
        "ally_shield": _share(after.total("shield", after.allies), party),
        "corruption_gained": _share(change("corruption"), party),
        "damage_dealt": _within(_share(enemy_hp - after.total("hp", after.enemies), enemy_hp), _WHOLE),
        "weakest_enemy": after.weakest(after.enemies),
        "enemies_staggered": sum(after.units["stagger"][slot] != STEADY for slot in after.enemies),
        "ally_aether": after.aether[PLAYER],
        "enemy_aether": after.aether[ENEMY],
    }


def _in_context(state: Position, board: _Board, values: dict[str, int]) -> dict[str, int]:
    """A fact of the state alone cannot order a row's candidates, so each multiplies one that can."""
    to_go = _share(board.total("hp", board.enemies), board.total("max_hp", _ENEMIES))
    champion = any(monster and monster.champion for monster in state.linked.roster.monsters[FIRST_ENEMY:])
    danger = _WHOLE - board.weakest(board.allies)
    return {
        "hp_change_in_long_fight": values["ally_hp_change"] * to_go // _WHOLE,
        "statuses_in_long_fight": values["term_ally_statuses"] * to_go // _WHOLE,
        "damage_to_champion": values["damage_dealt"] * champion,
        "hp_change_in_danger": values["ally_hp_change"] * danger // _WHOLE,
    }


def _actor_id(state: Position, plan: Sequence[Move]) -> str:
    movers = (state.linked.roster.monsters[move.actor] for move in plan)
    return next((monster.form for monster in movers if monster), AETHERMANCER)


def _share(part: int, whole: int) -> int:
    return _WHOLE * part // max(whole, 1)


def _within(value: int, largest: int) -> int:
    return max(-largest, min(largest, value))
