"""A reference engine: rules of thumb, with no lookahead."""

import numpy as np

from aetherjudge.aethermancer.combat import setup
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT, FIRST_ENEMY, NOBODY
from aetherjudge.aethermancer.combat.view import CAPTURE
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.protocol import Decision

_HURT = 0.4


class HeuristicBaseline:
    """Capture if possible; tend a badly hurt ally; otherwise hit the weakest enemy as hard as possible."""

    def __init__(self, game: Aethermancer, rng: np.random.Generator) -> None:
        self._game = game

    def decide(self, state: Position) -> Decision[Move]:
        start, plan = state, []
        while not self._game.decision_ended(start, state):
            plan.append(self._choose(state))
            state = self._game.apply(state, plan[-1])
        return Decision(tuple(plan), len(plan))

    def _choose(self, state: Position) -> Move:
        units, alive = state.record["units"], state.header.alive
        hp, max_hp = units["hp"].tolist(), units["max_hp"].tolist()
        health = {slot: hp[slot] / max_hp[slot] for slot in range(FIRST_ENEMY) if alive >> slot & 1}
        weakest = min(health, key=health.__getitem__)
        enemies = (alive >> FIRST_ENEMY).bit_count()

        def appeal(move: Move) -> tuple[int, ...]:
            skill = state.linked.skills[move.actor][move.skill]
            if skill.name == CAPTURE:
                return (4, hp[move.target])
            if skill.script_below_percent and health[weakest] < _HURT and move.target in (weakest, NOBODY):
                return (3, skill.price)
            if move.actor == AETHERMANCER_SLOT:
                return (-1,)
            if skill.kind != setup.ATTACK:
                return (0, -skill.price)
            hits, damage, area = skill.forecast()
            return (2, hits * damage * (enemies if area else 1), 0 if area else -hp[move.target])

        return max(self._game.legal_moves(state), key=appeal)
