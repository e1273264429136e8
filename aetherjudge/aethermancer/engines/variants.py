"""Small variations on the beam: no wasted artifacts, a penalty on damage debt, and tuned weights."""

import functools
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from aetherjudge.aethermancer.combat.codes import op
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.skills import constant_part
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT, FIRST_ENEMY
from aetherjudge.aethermancer.engines.beam import Beam
from aetherjudge.aethermancer.engines.weights import POINT, Weights, resolve_weights
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.protocol import Decision
from aetherjudge.io.errors import InputError, invalid
from aetherjudge.io.files import MOST_SETTINGS_BYTES, read_text, refuse_later_format

Overuse = Literal["flask", "whip"]

ARTIFACTS: dict[str, Overuse] = {
    "Monster Flask": "flask",
    "Antidote Flask": "flask",
    "Aethermancer Whip": "whip",
}


def overuse(before: Position, move: Move, after: Position) -> Overuse | None:
    """A Flask is overused on an ally above half HP, or if a third of it spills.

    The Whip is overused if it neither kills an enemy nor costs one its action.
    """
    skill = before.linked.skills[move.actor][move.skill]
    kind = ARTIFACTS.get(skill.name) if move.actor == AETHERMANCER_SLOT else None
    was, now = before.record["units"], after.record["units"]
    if kind == "flask":
        heals = (item for step in skill.effects for item in step.ops if item.code == op.HEAL)
        offered = sum(constant_part(item.times) * constant_part(item.amount) for item in heals)
        hp, max_hp = int(was["hp"][move.target]), int(was["max_hp"][move.target])
        return kind if 2 * hp > max_hp or 3 * (max_hp - hp) <= 2 * offered else None
    if kind == "whip":
        killed = (before.header.alive ^ after.header.alive) >> FIRST_ENEMY
        stopped = (now["stagger"] > was["stagger"]).any() or (
            now["intents"]["purged"] > was["intents"]["purged"]
        ).any()
        return None if killed or stopped else kind
    return None


_BEAM, _WITHOUT_ARTIFACTS = EngineSpec("beam"), EngineSpec("beam", {"artifacts": False})


class AntiWaste:
    """Plays the best of the beam's `top_k` plans with no overuse, or else searches without artifacts."""

    def __init__(
        self, game: Aethermancer, rng: np.random.Generator, top_k: Annotated[int, Field(ge=1, le=32)] = 8
    ) -> None:
        self._game, self._top_k = game, top_k
        self._beam, self._frugal = _BEAM.build_ranking(game), _WITHOUT_ARTIFACTS.build(game)

    @property
    def details(self) -> dict[str, Any]:
        return {"filtered": _BEAM.configuration(self._game)}

    def decide(self, state: Position) -> Decision[Move]:
        ranking, counted = self._beam.top_k(state, self._top_k), self._game.steps
        rank = next(
            (rank for rank, each in enumerate(ranking.plans) if not self._overuses(state, each.plan)), None
        )
        steps = ranking.steps + self._game.steps - counted
        if rank is not None:
            return Decision(ranking.plans[rank].plan, steps, {"filtered": int(rank > 0)})
        frugal = self._frugal.decide(state)
        return Decision(frugal.plan, steps + (frugal.steps or 0), {"filtered": 1})

    def _overuses(self, state: Position, plan: tuple[Move, ...]) -> bool:
        if all(move.actor != AETHERMANCER_SLOT for move in plan):
            return False
        for move in plan:
            before, state = state, self._game.apply(state, move)
            if overuse(before, move, state):
                return True
        return False


class DebtPenalty:
    """While the last `window` rounds are in debt, each HP of debt at a leaf costs `penalty` points.

    Damage debt is HP lost less HP taken from the enemies. The debt so far is the same at every leaf, so the
    penalty comes to a shift of the HP weights. The engine remembers its fight, and must be asked in the order
    of play.
    """

    def __init__(
        self,
        game: Aethermancer,
        rng: np.random.Generator,
        penalty: Annotated[float, Field(ge=0, le=100)] = 0.5,
        window: Annotated[int, Field(ge=1, le=100)] = 3,
    ) -> None:
        weights = {
            "ally_hp": Weights.ally_hp / POINT + penalty,
            "aethermancer_hp": Weights.aethermancer_hp / POINT + penalty,
            "enemy_hp": Weights.enemy_hp / POINT - penalty,
        }
        self._game, self._window = game, window
        self._plain, self._pressed = _BEAM.build(game), EngineSpec("beam", {"weights": weights}).build(game)
        self._leads: dict[int, int] = {}

    @property
    def details(self) -> dict[str, Any]:
        return {"penalised": _BEAM.configuration(self._game)}

    def decide(self, state: Position) -> Decision[Move]:
        in_debt = self._debt(state) > 0
        decision = (self._pressed if in_debt else self._plain).decide(state)
        return Decision(decision.plan, decision.steps, {**decision.counts, "in_debt": int(in_debt)})

    def _debt(self, state: Position) -> int:
        facts = self._game.facts(state)
        now, lead = facts["round"], facts["ally_hp"] - facts["enemy_hp"]
        self._leads = {then: was for then, was in self._leads.items() if now - self._window <= then <= now}
        self._leads.setdefault(now, lead)
        return self._leads[min(self._leads)] - lead


SHIPPED = Path(__file__).with_name("tuned-v1.json")


class TunedWeights(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """Only `weights` decides play. The rest says where they came from, and a file may leave it out."""

    format: Literal[1]
    weights: dict[str, float]
    """In points, as the beam's `weights`. One that is not named keeps the beam's own value."""
    recipe: dict[str, Any] = {}
    optimiser: str = ""
    fingerprints: dict[str, str] = {}
    variants: int = 0
    combats_dealt: int = 0
    fitness: tuple[float, ...] = ()
    """By generation: the mean grade of the distribution's mean."""
    start_fitness: tuple[float, ...] = ()
    """The same for the starting weights, on the same combats and luck."""


def read_tuned(path: Path = SHIPPED) -> TunedWeights:
    text = read_text(path, MOST_SETTINGS_BYTES)
    refuse_later_format(path, text)
    try:
        tuned = TunedWeights.model_validate_json(text, strict=True)
        resolve_weights(tuned.weights)
    except ValidationError as error:
        remedy = "correct it, or write another with `aetherjudge train weights`"
        raise InputError(f"{invalid(f'{path}: is not a weights file', error)}; {remedy}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return tuned


_shipped = functools.cache(read_tuned)


class TunedBeam(Beam):
    """The beam with weights that `aetherjudge train weights` wrote: ours, or those in `file`."""

    def __init__(self, game: Aethermancer, rng: np.random.Generator, file: str | None = None) -> None:
        tuned = _shipped() if file is None else read_tuned(Path(file))
        super().__init__(game, rng, weights=tuned.weights)
