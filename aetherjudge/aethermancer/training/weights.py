"""A search over the score's weights with CMA-ES, on combats dealt afresh for each generation."""

import functools
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field
from tqdm import tqdm

from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.combat.view import Combat
from aetherjudge.aethermancer.corpora.parties import deal_run_combat
from aetherjudge.aethermancer.engines.beam import Beam
from aetherjudge.aethermancer.engines.thrifty import priced_beam
from aetherjudge.aethermancer.engines.variants import TunedWeights
from aetherjudge.aethermancer.engines.weights import POINT, resolve_weights
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.training import thrift
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import play_out
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import seed_from
from aetherjudge.io.parallel import WorkerPool

HELD = (
    # The unit, the endings that must stay worst, and counts of stacks.
    "enemy_hp", "timeout", "defeat", "stack_cap", "enemy_aether_cap",
    # These price what outlasts a combat. A grade sees one combat, and would give it all away.
    "artifact_charge", "capture", "least_slack_share", "most_slack_share", "ally_corruption",
)  # fmt: skip
FREE = tuple(name for name in resolve_weights({}) if name not in HELD)

_STATUSES = FREE[FREE.index("ally_power") :]
# Weights that make sense only against each other. One step along a family would take many single ones.
_FAMILIES = (
    (
        "ally_alive", "ally_hp", "ally_hp_in_danger", "ally_shield", "aethermancer_hp", "threat",
        "threat_lethal",
    ),
    ("poison_damage", "bleed_damage", "burn_damage", "enemy_terror", "enemy_weakness"),
    ("poise_progress", "staggered", "stagger_lingering"),
    ("aether", "wild_aether"),
    tuple(name for name in _STATUSES if name.startswith("ally_")),
    tuple(name for name in _STATUSES if name.startswith("enemy_")),
)  # fmt: skip
DIMENSIONS = len(FREE) + len(_FAMILIES)

_PARTS_OF_A_WHOLE = (
    "danger_share", "doomed_hp_share", "doomed_alive_share", "shielded_dot_share", "dot_cap_share",
    "asset_cap_share",
)  # fmt: skip
_FARTHEST = 3.0
_MOST_POINTS = 100_000


def weights_at(place: Sequence[float], start: Mapping[str, float]) -> dict[str, float]:
    """Every weight, in points. At the origin they are the beam's, with the changes in `start`."""
    logs = dict(zip(FREE, place, strict=False))
    for family, shift in zip(_FAMILIES, place[len(FREE) :], strict=True):
        for name in family:
            logs[name] += shift
    weights = {}
    for name, value in resolve_weights(start).items():
        factor = math.exp(min(max(logs.get(name, 0), -_FARTHEST), _FARTHEST))
        most = 1 if name in _PARTS_OF_A_WHOLE else _MOST_POINTS
        weights[name] = min(max(round(value * factor) / POINT, -_MOST_POINTS), most)
    return weights


class WeightBatch(NamedTuple):
    """One combat, played by each of some variants with the same luck."""

    seed: str
    number: int
    variants: Sequence[Mapping[str, float]]
    beam: Mapping[str, Any]
    rules: str
    content: Path | None
    goal: str = "victory"


class Graded(NamedTuple):
    grade: float
    won: bool


_game = functools.lru_cache(maxsize=1)(Aethermancer)


def grade(game: Aethermancer, opening: Position, ending: Position) -> float:
    """From 0.7 to 1.4 for a victory, by what is left of the party and how soon; else up to 0.5, by damage."""
    before, after = game.facts(opening), game.facts(ending)
    if game.outcome(ending) != "victory":
        return 0.5 * max(0, 1 - after["enemy_hp"] / max(1, before["enemy_hp"]))
    hp, alive = after["ally_hp"] / before["ally_hp"], game.chain(ending)[1] / game.chain(opening)[1]
    return 1 + 0.2 * min(1, hp) + 0.2 * min(1, alive) - 0.02 * min(15, after["round"])


class Goal(NamedTuple):
    """What a search is for."""

    deal: Callable[[Content, str, int], Combat]
    player: Callable[..., Beam]
    grade: Callable[[Aethermancer, Position, Position], float]
    tells_apart: Callable[[Sequence[Graded]], bool]
    """Whether a combat is worth playing with every variant, by how its scouts fared."""
    start: Mapping[str, float]
    prices: Mapping[str, float]
    """Weights that the search may not move."""


def _some_win_and_some_lose(scouts: Sequence[Graded]) -> bool:
    return len({each.won for each in scouts}) > 1


def _won_at_different_costs(scouts: Sequence[Graded]) -> bool:
    return len({each.grade for each in scouts if each.won}) > 1


GOALS = {
    "victory": Goal(deal_run_combat, Beam, grade, _some_win_and_some_lose, {}, {}),
    "thrift": Goal(
        thrift.deal, priced_beam, thrift.grade, _won_at_different_costs, thrift.START, thrift.PRICES
    ),
}


def play_batch(batch: WeightBatch) -> list[Graded]:
    game, goal = _game(batch.rules, batch.content), GOALS[batch.goal]
    # A generated corpus's combats have names that end in a dash and a number, so none is ever dealt here.
    name = f"{batch.seed}/{batch.number}/training"
    world = game.world("sampled", seed_from(name))
    rested = goal.deal(game.content, name, batch.number)
    opening = world.begin(rested, game.rules, game.content)
    rng, results = np.random.default_rng(0), []
    for weights in batch.variants:
        played = play_out(game, world, goal.player(game, rng, weights=dict(weights), **batch.beam), opening)
        results.append(Graded(goal.grade(game, opening, played.final), played.outcome == "victory"))
    return results


_SCOUTS = 6
_MOST_DEALT_PER_KEPT = 5


class TuningRecipe(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """All that decides a search, beside the game and the optimiser's version."""

    goal: Annotated[Literal["victory", "thrift"], Field(exclude_if=lambda goal: goal == "victory")] = (
        "victory"
    )
    seed: str = "weights-1"
    generations: Annotated[int, Field(ge=1, le=10_000)] = 32
    population: Annotated[int, Field(ge=_SCOUTS, le=10_000)] = 80
    combats: Annotated[int, Field(ge=1, le=10_000)] = 20
    """Played by every variant of a generation."""
    lookahead: Annotated[int, Field(ge=1, le=30)] = 3
    width: Annotated[int, Field(ge=1, le=32)] = 3
    """Of the narrow beam that stands in for the production one."""
    spread: Annotated[float, Field(gt=0, le=3)] = 0.45
    """The first standard deviation of each factor's logarithm."""
    pull: Annotated[float, Field(ge=0)] = 0.003
    """The grade that a unit of squared distance from the start costs. It keeps idle weights from drifting."""
    start: dict[str, float] = {}
    """Changes to the beam's weights, in points. A weight keeps its sign, and 0 stays 0."""

    def weights(self, place: Sequence[float]) -> dict[str, float]:
        goal = GOALS[self.goal]
        return weights_at(place, {**goal.start, **self.start}) | dict(goal.prices)

    @property
    def beam(self) -> dict[str, Any]:
        narrow = {"widths": (self.width,), "inner_widths": (self.width,), "lookahead": self.lookahead}
        return narrow | {"diversity": False, "plan_share": 1, "tail_leaves": 0}


def search_weights(
    recipe: TuningRecipe,
    rules: str = "game",
    content: Path | None = None,
    workers: int = 1,
    progress: bool = False,
) -> TunedWeights:
    """The result is the last distribution's mean: the best variant seen is mostly the luckiest."""
    if workers < 1:
        raise InputError(f"workers is {workers}; give 1 or more")
    cma = _import_cma()
    game = Aethermancer(rules, content)
    # Compile before any worker starts.
    EngineSpec("beam").build(game)
    start = recipe.weights([0] * DIMENSIONS)
    rng = np.random.default_rng([*recipe.seed.encode(), 1])
    options = {
        "popsize": recipe.population,
        # Grades are too noisy to learn a full covariance from.
        "CMA_diagonal": True,
        # Its own seeding would use NumPy's global stream.
        "seed": np.nan,
        "randn": lambda *shape: rng.standard_normal(shape),
        "CMA_mirrors": 0,
        "verbose": -9,
    }
    strategy = cma.CMAEvolutionStrategy(np.zeros(DIMENSIONS), recipe.spread, options)
    fitness, start_fitness = [], []
    with WorkerPool(min(workers, recipe.combats)) as pool:
        arena = _Arena(recipe, rules, content, pool)
        for _ in tqdm(range(recipe.generations), "Searching", unit="gen", disable=None if progress else True):
            mean, places = recipe.weights(strategy.mean), strategy.ask()
            variants = [recipe.weights(place) for place in places]
            *grades, of_mean, of_start = arena.grades([*variants, mean, start])
            costs = recipe.pull * np.square(places).sum(axis=1) - grades
            strategy.tell(places, costs.tolist())
            fitness.append(round(of_mean, 3))
            start_fitness.append(round(of_start, 3))
    return TunedWeights(
        format=1,
        weights=recipe.weights(strategy.mean),
        recipe=recipe.model_dump(mode="json") | {"rules": rules},
        optimiser=f"cma {cma.__version__}",
        fingerprints=game.fingerprints(),
        variants=recipe.generations * recipe.population,
        combats_dealt=arena.dealt,
        fitness=tuple(fitness),
        start_fitness=tuple(start_fitness),
    )


class _Arena:
    """Deals each combat once, and counts them."""

    def __init__(self, recipe: TuningRecipe, rules: str, content: Path | None, pool: WorkerPool) -> None:
        self._recipe, self._pool = recipe, pool
        self._batch = WeightBatch(recipe.seed, 0, (), recipe.beam, rules, content, recipe.goal)
        self.dealt = 0

    def grades(self, variants: Sequence[Mapping[str, float]]) -> list[float]:
        """Each variant's mean grade on the same fresh combats.

        The first few variants scout each combat, and it is kept if it tells them apart. Should too few
        be, the others make up the number.
        """
        wanted, tells_apart = self._recipe.combats, GOALS[self._recipe.goal].tells_apart
        scouted: dict[int, list[Graded]] = {}
        kept: list[int] = []
        while len(kept) < wanted and len(scouted) < _MOST_DEALT_PER_KEPT * wanted:
            numbers = range(self.dealt, self.dealt + wanted - len(kept))
            self.dealt = numbers.stop
            scouted.update(zip(numbers, self._run(numbers, variants[:_SCOUTS]), strict=True))
            kept += [number for number in numbers if tells_apart(scouted[number])]
        kept += [number for number in scouted if number not in kept][: wanted - len(kept)]
        rows = zip(kept, self._run(kept, variants[_SCOUTS:]), strict=True)
        table = [[each.grade for each in (*scouted[number], *rest)] for number, rest in rows]
        return [float(mean) for mean in np.mean(table, axis=0)]

    def _run(self, numbers: Sequence[int], variants: Sequence[Mapping[str, float]]) -> list[list[Graded]]:
        batches = [self._batch._replace(number=number, variants=variants) for number in numbers]
        return list(self._pool.map(play_batch, batches))


def _import_cma() -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            import cma
    except ImportError as error:
        raise InputError(
            "the search needs the extra `learn`; install AetherJudge with it, or run: pip install cma"
        ) from error
    return cma
