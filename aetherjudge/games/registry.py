"""Games by name. A spec is plain data, so that it can cross to a worker and stand in a file."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from aetherjudge.errors import InputError, unknown
from aetherjudge.games.protocol import AnyGame

GAMES = {"aethermancer": "aetherjudge.games.aethermancer.game:Aethermancer"}
SPIEL = "spiel:"
_SPIEL_FACTORY = "aetherjudge.games.spiel.game:Spiel"


def cluster_noun(game: str) -> str:
    """What one unit of evidence is called."""
    return "combat" if game == "aethermancer" else "game"


@dataclass(frozen=True)
class GameSpec:
    name: str = "aethermancer"
    """A key of GAMES, `spiel:` and one of OpenSpiel's games, or `module:factory`."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Arguments of the factory. Aethermancer takes `rules`: a preset's name or a rules file."""

    @property
    def factory(self) -> str:
        return _SPIEL_FACTORY if self.name.startswith(SPIEL) else GAMES.get(self.name, self.name)

    @property
    def is_built_in(self) -> bool:
        """Whether loading it runs no outside code, so that a corpus's manifest alone may ask for it."""
        return self.factory != self.name

    def load(self) -> AnyGame:
        if ":" not in self.factory:
            raise InputError(unknown("game", self.name, [*GAMES, f"{SPIEL}NAME", "module:factory"]))
        arguments = [self.name.removeprefix(SPIEL)] if self.name.startswith(SPIEL) else []
        game: AnyGame = pkgutil.resolve_name(self.factory)(*arguments, **self.options)
        return game
