"""Games by name. A spec is plain data, so that it can cross to a worker and stand in a file."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from aetherjudge.errors import InputError, unknown
from aetherjudge.games.protocol import AnyGame

GAMES = {"aethermancer": "aetherjudge.games.aethermancer.game:Aethermancer"}


@dataclass(frozen=True)
class GameSpec:
    name: str = "aethermancer"
    """A key of GAMES, or `module:factory`."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Arguments of the factory. Aethermancer takes `rules`: a preset's name or a rules file."""

    def load(self) -> AnyGame:
        if self.name not in GAMES and ":" not in self.name:
            raise InputError(unknown("game", self.name, GAMES))
        game: AnyGame = pkgutil.resolve_name(GAMES.get(self.name, self.name))(**self.options)
        return game
