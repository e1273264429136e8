"""A search over the score's weights with CMA-ES, on combats dealt afresh for each generation."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field
from tqdm import tqdm

from aetherjudge.aethermancer.engines.variants import TunedWeights
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.training.weight_space import DIMENSIONS, weights_at
from aetherjudge.aethermancer.training.weight_trials import Graded, WeightBatch, play_batch
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io.errors import InputError
from aetherjudge.io.parallel import WorkerPool

_SCOUTS = 6
_MOST_DEALT_PER_KEPT = 5


class TuningRecipe(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """All that decides a search, beside the game and the optimiser's version."""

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
    start = weights_at([0] * DIMENSIONS, recipe.start)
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
            mean, places = weights_at(strategy.mean, recipe.start), strategy.ask()
            variants = [weights_at(place, recipe.start) for place in places]
            *grades, of_mean, of_start = arena.grades([*variants, mean, start])
            costs = recipe.pull * np.square(places).sum(axis=1) - grades
            strategy.tell(places, costs.tolist())
            fitness.append(round(of_mean, 3))
            start_fitness.append(round(of_start, 3))
    return TunedWeights(
        format=1,
        weights=weights_at(strategy.mean, recipe.start),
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
        self._batch = WeightBatch(recipe.seed, 0, (), recipe.beam, rules, content)
        self.dealt = 0

    def grades(self, variants: Sequence[Mapping[str, float]]) -> list[float]:
        """Each variant's mean grade on the same fresh combats.

        The first few variants scout each combat, and it is kept if some win and some lose. Should too few
        be, the others make up the number.
        """
        wanted = self._recipe.combats
        scouted: dict[int, list[Graded]] = {}
        kept: list[int] = []
        while len(kept) < wanted and len(scouted) < _MOST_DEALT_PER_KEPT * wanted:
            numbers = range(self.dealt, self.dealt + wanted - len(kept))
            self.dealt = numbers.stop
            scouted.update(zip(numbers, self._run(numbers, variants[:_SCOUTS]), strict=True))
            kept += [number for number in numbers if len({each.won for each in scouted[number]}) > 1]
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
