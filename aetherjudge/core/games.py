"""Games by name, and what the workbench asks about a game beyond its rules."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, JsonValue

from aetherjudge.core import registry
from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.core.episodes import episodes_of, is_episode_function
from aetherjudge.core.protocol import AnyGame
from aetherjudge.io.errors import InputError

DEFAULT_SAMPLED_SEEDS = 8

Rules = str | dict[str, JsonValue]
"""A preset, a rules file, or switches."""


class Generator(NamedTuple):
    """A game's generator of synthetic corpora: its settings' model, and the function that writes one."""

    recipe: type[BaseModel]
    write: Callable[..., Any]
    """Takes the same arguments as `core.corpus.midgame.write_midgames`."""


@dataclass(frozen=True)
class GameProfile:
    """A game's factory, with what reports and commands should know of the game.

    Args:
        make: Makes the game. It is called with the options of a `GameSpec`, such as `rules`.
        champion: The engine to beat until a verdict promotes another: a key or `module:name`.
        cluster: The word for one unit of evidence, such as "hand". An "s" makes it plural.
        caveats: Sentences that every verdict on this game must carry.
        libraries: Installed packages that decide play. A cluster's workers must have the same versions.
        seeds: Pairs for each snapshot in the sampled world, unless a plan gives a number.
        item: The word for one snapshot, such as "deal".
        defeat: The word for a trial that is lost, such as "bust".
        episodic: Whether the game runs its own episodes, and so has returns, and no worlds.
    """

    make: Callable[..., AnyGame]
    champion: str | None = None
    cluster: str = "game"
    caveats: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    seeds: int = DEFAULT_SAMPLED_SEEDS
    item: str = "snapshot"
    defeat: str = "defeat"
    episodic: bool = False

    def doubts(self, workspace: Path) -> Mapping[str, Callable[[Any], bool]]:
        """The rules that may be simulated wrongly, each with a test of whether a state can involve it.

        Such a snapshot is suspect, and a verdict must also hold without the suspects.

        Args:
            workspace: Where the slice runs.
        """
        return {}

    # The rest is for a game with presets, content tables, a generator or a board, as Aethermancer has.

    def options(
        self, workspace: Path, rules: Rules | None, content: str | None, variant: Rules | None
    ) -> dict[str, Any]:
        """The factory's options for a slice's `rules` and `content`. `variant` is one cell's rules."""
        if content is not None:
            raise InputError("content: this game has no content tables; remove it")
        chosen = rules if variant is None else variant
        return {} if chosen is None else {"rules": chosen}

    def rules_type(self) -> Any:
        """The type against which the spelling of `rules` is normalised, or None to leave it as typed."""
        return None

    def rules_label(self, name: str, rules: str | None) -> str:
        """Name the game and its rules for a figure's caption."""
        return f"The game {name}" + (f", “{rules}” rules" if rules else "")

    def fingerprints(self, spec: "GameSpec") -> dict[str, str]:
        """The fingerprints of the game that `spec` would load."""
        return spec.load().fingerprints()

    @property
    def has_tables(self) -> bool:
        """Whether the factory takes `content`: a folder of a user's tables."""
        return False

    def used_own_tables(self, fingerprints: Mapping[str, str]) -> bool:
        """Whether a game with these fingerprints played under a user's tables."""
        return False

    def generator(self) -> Generator | None:
        """The game's own corpus generator, or None to take snapshots from the middles of whole games."""
        return None

    def openings(self, game: AnyGame, count: int, seed: int) -> list[Any]:
        """States for `game check` to play from, if the game has no `start`."""
        return []

    def duel(self, pairs: Any, pair: Mapping[str, Any]) -> Any:
        """Both engines' fights for one row of a `study.explore.pairs.Pairs`, ready to draw."""
        raise InputError("this game has no board to draw; read the bench as a frame")


def episodes_profile(make: Callable[..., Any], libraries: tuple[str, ...] = ()) -> GameProfile:
    """The profile of an `Episodes`. Its snapshots are seeds, so each is played once."""
    return GameProfile(
        make, cluster="episode", libraries=libraries, seeds=1, item="seed", defeat="failure", episodic=True
    )


@dataclass(frozen=True)
class GameSpec:
    """A game by name. It is plain data, so that it can cross to a worker and stand in a file.

    Args:
        name: `aethermancer`, `spiel:` and one of OpenSpiel's games, `gym:` and an environment's id, an entry
            point's name, or `module:name` of a factory, a `GameProfile` or a function that plays an episode.
        options: Arguments of the factory. Aethermancer takes `rules` and `content`.
    """

    name: str = DEFAULT_GAME
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise InputError(
                'game: workers must import it, so name it as text, as in GameSpec("module:name")'
            )

    @property
    def target(self) -> str:
        return registry.games.target(self._key)

    @property
    def is_registered(self) -> bool:
        """Whether the game is shipped or installed. Stored files load no other: importing runs code."""
        return self._key in registry.games

    @property
    def profile(self) -> GameProfile:
        found = registry.games.load(self._key)
        if isinstance(found, GameProfile):
            return found
        if not callable(found):
            raise InputError(f"game {self.name}: cannot be called; name a class, a function or a GameProfile")
        if is_episode_function(found, self.options):
            return episodes_profile(partial(episodes_of, found))
        return GameProfile(found)

    def load(self) -> AnyGame:
        """Make the game."""
        member = self.name.removeprefix(self._key)
        return self.profile.make(*([member] if self._key.endswith(":") else []), **self.options)

    @property
    def _key(self) -> str:
        family, colon, _ = self.name.partition(":")
        return family + colon if family + colon in registry.games.shipped else self.name


def as_spec(game: GameSpec | str) -> GameSpec:
    return game if isinstance(game, GameSpec) else GameSpec(game)


def stored_profile(name: str) -> GameProfile:
    """The profile of a game named in a stored file. A user's module gets the defaults, unimported."""
    spec = GameSpec(name)
    return spec.profile if spec.is_registered else GameProfile(spec.load)
