"""Engines with one known fault each, for the audits to find."""

from dataclasses import replace

from aetherjudge.aethermancer.audits.mechanics import mechanics_at_hand
from aetherjudge.aethermancer.engines.variants import overuse
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.protocol import Decision

SELF_DEFEATING = {"weights": {"enemy_hp": 5, "enemy_alive": 300, "focus": -50}}
"""Beam parameters under which `contextual_damage` has the wrong sign."""


class _Faulty:
    """The beam, but self-defeating wherever `blunders` holds."""

    def __init__(self, game, rng):
        self.game = game
        self.sound = EngineSpec("beam").build(game)
        self.faulty = EngineSpec("beam", SELF_DEFEATING | {"lookahead": 1, "tail_rounds": 0}).build(game)

    def decide(self, state):
        return (self.faulty if self.blunders(state) else self.sound).decide(state)


class FlaskWaster(_Faulty):
    def decide(self, state):
        for move in self.game.legal_moves(state):
            if overuse(state, move, self.game.apply(state, move)) == "flask":
                return Decision((move,))
        return self.sound.decide(state)


class BadOpener(_Faulty):
    def blunders(self, state):
        return state.header.round == 1


class BadAtPoison(_Faulty):
    def blunders(self, state):
        return "poison" in mechanics_at_hand(state)


class RuinousTail:
    """With its tail on, it plays to lose."""

    def __init__(self, game, rng, tail_rounds: int = 10):
        suicidal = {
            "lookahead": 1,
            "weights": {"ally_hp": -20, "ally_alive": -500, "enemy_hp": 20, "defeat": 9000},
        }
        self.beam = EngineSpec("beam", {"tail_rounds": 0} | (suicidal if tail_rounds else {})).build(game)

    def decide(self, state):
        return replace(self.beam.decide(state), counts={"tails": 1})
