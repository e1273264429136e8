"""Training the value network: play, fit, and play again with what was fitted."""

from collections.abc import Callable, Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import Annotated
from zipfile import BadZipFile

import numpy as np
from pydantic import BaseModel, Field
from tqdm import tqdm

from aetherjudge.aethermancer.engines.value.features import FEATURES
from aetherjudge.aethermancer.engines.value.network import StoredNet, value_of
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.training import selfplay
from aetherjudge.aethermancer.training.fitting import FloatNet, explained, fit
from aetherjudge.aethermancer.training.selfplay import Batch, Experience, play_batch
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io.files import digest, seed_from, write_atomically
from aetherjudge.io.parallel import parallel_map
from aetherjudge.jit.kernels import prepare

CACHE = Path(".cache/training")
_COMBATS_A_BATCH = 100


class ValueRecipe(BaseModel, frozen=True, extra="forbid"):
    seed: str = "value"
    generations: Annotated[int, Field(ge=1, le=100)] = 2
    combats: Annotated[int, Field(ge=1, le=1_000_000)] = 4000
    """Dealt afresh for each generation."""
    games: Annotated[int, Field(ge=1, le=1000)] = 16
    """The most that one combat is played."""
    stray: Annotated[float, Field(ge=0, le=1)] = 0.2
    """The share of decisions in which the player explores."""
    score_share: Annotated[float, Field(ge=0, le=1)] = 0.2
    epochs: Annotated[int, Field(ge=1, le=1000)] = 12


def train_value(
    recipe: ValueRecipe,
    workers: int = 1,
    cache: Path | None = None,
    say: Callable[[str], object] | None = None,
) -> StoredNet:
    """The same for any number of workers. Play is kept in `cache`, so that a stopped run resumes."""
    game = Aethermancer()
    # Compile before any worker starts.
    beam = EngineSpec("beam").fingerprint(game)
    prepare(value_of)
    about = {"recipe": recipe.model_dump(mode="json"), "fingerprints": game.fingerprints()}
    key = [selfplay.VERSION, FEATURES, beam, game.fingerprints()]
    rng = np.random.default_rng(seed_from(recipe.seed))
    net, parts, history = None, [], []
    for generation in range(recipe.generations):
        first, last = generation * recipe.combats, (generation + 1) * recipe.combats
        spans = [range(at, min(at + _COMBATS_A_BATCH, last)) for at in range(first, last, _COMBATS_A_BATCH)]
        batches = [
            Batch(recipe.seed, each, recipe.games, recipe.stray, net, recipe.score_share) for each in spans
        ]
        paths = [cache and cache / f"{digest([key, each.identity])[:32]}.npz" for each in batches]
        played = _played(batches, paths, workers)
        parts += tqdm(played, f"Generation {generation + 1}", len(batches), disable=None if say else True)
        experience = Experience.joined(parts)
        model = FloatNet.new(experience, rng)
        fit(model, experience, recipe.epochs, rng)
        history.append(
            {"positions": len(experience.margins), "explained": round(explained(model, experience), 4)}
        )
        net = StoredNet.model_validate(about | model.in_integers() | {"history": history})
        if say:
            say(f"Generation {generation + 1}: fitted to {len(experience.margins):,} positions.")
    assert net is not None
    return net


def _played(batches: list[Batch], paths: list[Path | None], workers: int) -> Iterator[Experience]:
    kept = [read_experience(path) for path in paths]
    missing = [batch for batch, found in zip(batches, kept, strict=True) if found is None]
    with closing(parallel_map(play_batch, missing, workers)) as fresh:
        for found, path in zip(kept, paths, strict=True):
            experience = found or next(fresh)
            if path and not found:
                np.savez_compressed(buffer := BytesIO(), **vars(experience))
                write_atomically(path, buffer.getvalue())
            yield experience


def read_experience(path: Path | None) -> Experience | None:
    """None if it is missing or damaged: it is then played again."""
    if path is None:
        return None
    try:
        with np.load(path) as arrays:
            return Experience(**arrays)
    except (OSError, ValueError, TypeError, EOFError, BadZipFile):
        return None
