"""A duel small enough to solve by eye, with engines good, bad and broken. It needs no compiling.

Each round the hero strikes, smashes (harder, but it hurts) or guards, and then the foe hits back.
"""

import functools
import os
import random
import signal
import time
from pathlib import Path
from typing import NamedTuple

from aetherjudge.core.corpus.model import Corpus, Snapshot
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.core.protocol import Decision, Ranking, ScoredPlan
from aetherjudge.io.errors import InputError

ROUND_CAP = 12
MOVES = ("smash", "strike", "guard")
GAME = GameSpec(f"{__name__}:Duel")


VERSION = "731fe36610d5171ad17fcd5bec04c97a234761a6eec1fcfa6833dd65d00e1d4b"
"""The version under which the ledgers in formats/ know these engines."""


class State(NamedTuple):
    arena: int
    hero: int
    foe: int
    round: int = 1


def step(state, move, blow):
    foe = max(0, state.foe - {"smash": 5, "strike": 3, "guard": 0}[move])
    hurt = (3 if move == "smash" else 0) + (blow if foe and move != "guard" else 0)
    return State(state.arena, max(0, state.hero - hurt), foe, state.round + 1)


class SampledWorld(NamedTuple):
    seed: int

    def apply(self, state, move):
        return step(state, move, random.Random(f"{self.seed}/{state.round}").randint(1, 3))


class Duel:
    chain_steps = ("outcome", "foe_hp", "rounds", "final_score")

    def __init__(self, rules="game"):
        self.rules = rules
        self.steps = 0

    def legal_moves(self, state):
        return () if self.outcome(state) else MOVES

    def apply(self, state, move):
        self.steps += 1
        return step(state, move, 2)

    def decision_ended(self, before, after):
        return after.round > before.round

    def outcome(self, state):
        if state.hero == 0:
            return "defeat"
        if state.foe == 0:
            return "victory"
        return "timeout" if state.round > ROUND_CAP else None

    def key(self, state):
        return state

    def evaluate(self, state):
        return state.hero - 2 * state.foe

    def chain(self, state):
        rank = {"victory": 1, "timeout": 0, "defeat": -1}[self.outcome(state)]
        return rank, -state.foe, -rank * state.round, state.hero

    def encode(self, state):
        return state._asdict()

    def decode(self, data):
        return State(**data)

    def encode_move(self, state, move):
        return move

    def decode_move(self, state, text):
        if text not in self.legal_moves(state):
            raise InputError(f"{text} is not a legal move")
        return text

    def world(self, name, seed):
        return self if name == "exact" else SampledWorld(seed)

    def fingerprints(self):
        return {"rules": self.rules, "content": "duel"}

    def facts(self, state):
        return {"round": state.round, "ally_hp": state.hero, "enemy_hp": state.foe}

    def combat_identity(self, state):
        return str(state.arena)

    def describe(self, state):
        return f"Round {state.round}: hero {state.hero} HP, foe {state.foe} HP"

    def narrate(self, world, state, move):
        after = world.apply(state, move)
        return [f"The hero's {move} deals {state.foe - after.foe}; the hero loses {state.hero - after.hero}."]


class LooseKey(Duel):
    """Its key is equal for equal states, as it must be, but for many others too."""

    def key(self, state):
        return state.round


class Greedy:
    """Looks one move ahead, and so smashes itself to death. It has `top_k`, so it can be reranked."""

    version = VERSION

    def __init__(self, game, rng, padding: int = 0):
        self.game, self.padding = game, padding

    def top_k(self, state, k):
        scores = {move: self.game.evaluate(self.game.apply(state, move)) for move in MOVES}
        best = sorted(MOVES, key=scores.get, reverse=True)[:k]
        return Ranking(tuple(ScoredPlan((m,), scores[m], scores[m]) for m in best), len(MOVES) + self.padding)

    def decide(self, state):
        ranking = self.top_k(state, 1)
        return Decision(ranking.plans[0].plan, ranking.steps)


class Solver:
    """Plays the exact world perfectly. It claims `steps` for each decision, and can `pause` over each."""

    version = VERSION

    def __init__(self, game, rng, steps: int | None = 6, pause: float = 0.0):
        self.game, self.steps, self.pause = game, steps, pause
        self.best = functools.cache(self._best)

    def _best(self, state):
        if self.game.outcome(state):
            return self.game.chain(state), None
        return max((self.best(self.game.apply(state, move))[0], move) for move in MOVES)

    def decide(self, state):
        time.sleep(self.pause)
        return Decision((self.best(state)[1],), self.steps, {"searches": 1})


class Steady:
    """Always strikes, which beats greed. It does no work, so that its CPU time never gates."""

    version = VERSION

    def __init__(self, game, rng, steps: int = 6, pause: float = 0.0):
        self.decision, self.pause = Decision(("strike",), steps), pause

    def decide(self, state):
        if self.pause:
            time.sleep(self.pause)
        return self.decision


class Dice:
    """Moves at random, from its own stream, and reports no steps."""

    def __init__(self, game, rng):
        self.rng = rng

    def decide(self, state):
        return Decision((MOVES[self.rng.integers(2)],))


class Faulty(Greedy):
    """Greedy, but for one `fault` in one `arena`, or in all. With a `marker` file it fails only once."""

    def __init__(self, game, rng, fault: str, arena: int | None = None, marker: str = ""):
        super().__init__(game, rng)
        self.fault, self.arena, self.marker = fault, arena, marker
        if fault == "start":
            raise RuntimeError("no weights")

    def decide(self, state):
        if self.arena not in (None, state.arena) or (self.marker and Path(self.marker).exists()):
            return super().decide(state)
        if self.marker:
            Path(self.marker).touch()
        match self.fault:
            case "raise":
                raise RuntimeError("out of ideas")
            case "quit":
                raise SystemExit(1)
            case "illegal":
                return Decision(("flee",), 1)
            case "nonsense":
                return None
            case "hang":
                time.sleep(600)
            case "exit":
                os._exit(3)
            case "killed":
                os.kill(os.getpid(), signal.SIGKILL)
            case "chatter":
                print("thinking...")
        return super().decide(state)


def engine(name, **parameters):
    """The spec of one of the engines above, such as `engine("Solver", steps=30)`."""
    return EngineSpec(f"{__name__}:{name}", parameters)


def snapshots(combats=8, rounds=2, first_arena=0):
    """The first rounds of some combats. Corpora with different arenas are distinct."""
    made = []
    for arena in range(first_arena, first_arena + combats):
        dice = random.Random(arena)
        state = State(arena, hero=dice.randint(13, 22), foe=dice.randint(15, 24))
        for _ in range(rounds):
            tags = {"round": state.round, "tier": 1 + arena % 3}
            made.append(Snapshot(f"c{arena}-r{state.round}", f"c{arena}", state._asdict(), tags))
            state = step(state, "strike", 2)
    return made


def corpus(id="toy", **shape):
    return Corpus.of(id, snapshots(**shape), provenance="synthetic", game=GAME.name)
