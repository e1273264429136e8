"""Finding the engines and the game that a call from Python names."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from aetherjudge.corpus.model import Corpus
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.errors import InputError
from aetherjudge.games.registry import GameSpec
from aetherjudge.ledger.standing import read_standing
from aetherjudge.study.engines import named_engine

Named = str | Path | EngineSpec | Callable[..., Any]
"""A key, a `module:factory`, an engine file, a spec, or the factory itself."""


def import_from(workspace: Path, *factories: str) -> None:
    """Let a `module:factory` name find a module in the workspace."""
    if any(":" in factory for factory in factories) and str(workspace) not in sys.path:
        sys.path.append(str(workspace))


def find_engine(engine: Named, workspace: Path) -> EngineSpec:
    if isinstance(engine, str | Path):
        engine = named_engine(read_standing(workspace), str(engine), {})
    spec = engine if isinstance(engine, EngineSpec) else EngineSpec(engine)
    import_from(workspace, spec.key)
    return spec


def game_of(corpus: Corpus) -> GameSpec:
    """Importing a module runs it, so a manifest alone cannot ask for an outside game."""
    name, rules = corpus.manifest.game, corpus.manifest.rules
    if not GameSpec(name).is_built_in:
        raise InputError(f"corpus {corpus.id}: is for the outside game {name!r}; pass its GameSpec as `game`")
    return GameSpec(name, {"rules": rules} if rules else {})
