"""Generate the value network's training data: the start of each round, and how its combat ended."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT, FIRST_ENEMY
from aetherjudge.aethermancer.corpora.generator import round_openings
from aetherjudge.aethermancer.corpora.parties import deal_run_combat
from aetherjudge.aethermancer.engines.beam import Beam
from aetherjudge.aethermancer.engines.learned import use_net
from aetherjudge.aethermancer.engines.value.features import Net
from aetherjudge.aethermancer.engines.value.network import StoredNet, value_of
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.playout import play_out
from aetherjudge.core.protocol import Decision
from aetherjudge.io.files import seed_from
from aetherjudge.jit.records import dtype_of

VERSION = 1
"""Raised whenever this play, or the meaning of a feature, changes."""

_FOR_THE_OUTCOME = 0.35
_PROBES = 3
_FOREGONE = 0.7
_PLANS_TO_STRAY_AMONG = 6
_SEARCH: dict[str, Any] = {"lookahead": 1, "widths": (6,), "inner_widths": (3,)}


@dataclass(frozen=True)
class Batch:
    """Some combats to play, as plain data."""

    seed: str
    numbers: range
    games: int
    stray: float
    net: StoredNet | None
    """The player's. With none, it is the hand-written score."""
    score_share: float

    @property
    def identity(self) -> list[object]:
        player = self.net and [self.net.digest, self.score_share]
        return [self.seed, self.numbers.start, self.numbers.stop, self.games, self.stray, player]


@dataclass(frozen=True)
class Experience:
    """One row for each start of a round."""

    features: Any
    margins: Any
    combats: Any
    rounds_left: Any

    @classmethod
    def joined(cls, parts: list["Experience"]) -> "Experience":
        return cls(
            *(np.concatenate(columns) for columns in zip(*(vars(p).values() for p in parts), strict=True))
        )


def play_batch(batch: Batch) -> Experience:
    game, simulator = _game(), Simulator()
    nets: Any = np.zeros(1, dtype_of(Net))
    rng = np.random.default_rng(seed_from([batch.seed, batch.numbers.start]))
    player = _Straying(game, rng, batch)
    features, rows = [], []
    for number in batch.numbers:
        rested = deal_run_combat(game.content, f"{batch.seed}-{number}", number)
        opening = simulator.begin(rested, game.rules, game.content)
        margins: list[float] = []
        # A combat that is always a rout, either way, teaches little.
        while len(margins) < batch.games and not (
            len(margins) == _PROBES and abs(np.mean(margins)) > _FOREGONE
        ):
            played = play_out(game, game.world("sampled", int(rng.integers(2**62))), player, opening)
            margins.append(margin(played.final, played.outcome == "victory"))
            for round_number, state in round_openings(played).items():
                simulator.load(state)
                value_of(simulator.states, simulator.sims, nets)
                features.append(nets["features"][0].astype(np.int16))
                rows.append((margins[-1], number, played.final.header.round - round_number))
    ends, combats, left = np.array(rows).T
    return Experience(
        np.array(features), ends.astype(np.float32), combats.astype(np.int64), left.astype(np.int8)
    )


def margin(final: Position, won: bool) -> float:
    """From -1 to 1: the outcome, and the share of the winners' HP that is left."""
    units = final.record["units"]
    slots = range(AETHERMANCER_SLOT) if won else range(FIRST_ENEMY, len(units))
    left = sum(int(units["hp"][slot]) for slot in slots if final.header.alive >> slot & 1)
    share = left / int(units["max_hp"][slots].sum())
    return (1 if won else -1) * (_FOR_THE_OUTCOME + (1 - _FOR_THE_OUTCOME) * share)


class _Straying:
    """A narrow beam that sometimes plays worse, so that the network meets what a search will ask it about."""

    def __init__(self, game: Aethermancer, rng: np.random.Generator, batch: Batch) -> None:
        self._game, self._rng, self._stray = game, rng, batch.stray
        self._beam = Beam(game, rng, tail_rounds=0, forecast="scripted", chance="expected", **_SEARCH)
        if batch.net:
            use_net(self._beam, batch.net, batch.score_share)

    def decide(self, state: Position) -> Decision[Move]:
        luck = self._rng.random()
        if luck < self._stray / 2:
            moves = self._game.legal_moves(state)
            return Decision((moves[self._rng.integers(len(moves))],))
        plans = self._beam.top_k(state, _PLANS_TO_STRAY_AMONG if luck < self._stray else 1).plans
        return Decision(plans[self._rng.integers(len(plans))].plan)


@functools.cache
def _game() -> Aethermancer:
    return Aethermancer()
