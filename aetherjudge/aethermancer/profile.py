"""Aethermancer's entry in the registry. It imports the simulator late, as that is slow."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Literal

from aetherjudge.aethermancer.combat.content import fingerprints, load_content
from aetherjudge.aethermancer.combat.rules import PRESETS, Ruleset, load_rules
from aetherjudge.core.corpus.tables import OURS_ALONE
from aetherjudge.core.games import GameProfile, GameSpec, Generator, Rules
from aetherjudge.core.protocol import AnyGame
from aetherjudge.io.errors import InputError

RELEASED_TABLES = frozenset({"2c080765cdf64a321b4f5468b69ba0a48d6b34ad104786709e3843e517219bf5"})
"""The fingerprint of our own tables in each release. Any other is of a user's."""


def _make(**options: Any) -> AnyGame:
    from aetherjudge.aethermancer.game import Aethermancer

    return Aethermancer(**options)


class _Profile(GameProfile):
    def doubts(self, workspace: Path) -> Mapping[str, Callable[[Any], bool]]:
        """The mechanics with an open P0 or P1 drift."""
        from aetherjudge.aethermancer.fidelity.mechanics import can_involve
        from aetherjudge.aethermancer.fidelity.open_drifts import open_mechanics

        return {name: partial(can_involve, mechanic=name) for name in open_mechanics(workspace)}

    def options(
        self, workspace: Path, rules: Rules | None, content: str | None, variant: Rules | None
    ) -> dict[str, Any]:
        """A `variant` replaces `rules`, unless it is switches with no `preset`: those are laid over them."""
        options: dict[str, Any] = {}
        if rules is not None or variant is not None:
            switches = _switches(workspace, "game" if rules is None else rules)
            if isinstance(variant, dict) and "preset" not in variant:
                switches = _switches(workspace, switches | variant)
            elif variant is not None:
                switches = _switches(workspace, variant)
            options["rules"] = switches
        if content == OURS_ALONE:
            options["content"] = None
        elif content is not None:
            if not (folder := workspace / content).is_dir():
                raise InputError(f"content: {folder} is no folder; give its path from the workspace")
            options["content"] = str(folder.resolve())
        return options

    def rules_type(self) -> Any:
        return Literal[tuple(PRESETS)] | Ruleset | str

    def rules_label(self, name: str, rules: str | None) -> str:
        return f"Aethermancer's “{rules or 'game'}” rules, partly assumed"

    def fingerprints(self, spec: GameSpec) -> dict[str, str]:
        options = spec.options
        return fingerprints(load_rules(options.get("rules", "game")), load_content(options.get("content")))

    @property
    def has_tables(self) -> bool:
        return True

    def used_own_tables(self, fingerprints: Mapping[str, str]) -> bool:
        found = fingerprints.get("content")
        return found is not None and found not in RELEASED_TABLES and found != load_content().fingerprint

    def generator(self) -> Generator:
        from aetherjudge.aethermancer.corpora.generator import CorpusRecipe, write_generated

        return Generator(CorpusRecipe, write_generated)

    def openings(self, game: Any, count: int, seed: int) -> list[Any]:
        from aetherjudge.aethermancer.corpora.generator import CorpusRecipe, fights

        return [
            each.playout.turns[0].state for each in fights(CorpusRecipe(seed=str(seed), combats=count), game)
        ]

    def duel(self, pairs: Any, pair: Mapping[str, Any]) -> Any:
        from aetherjudge.aethermancer.explore.fights import replay_duel

        return replay_duel(pairs, pair)


def _switches(workspace: Path, rules: Rules) -> dict[str, Any]:
    source: Any = rules if isinstance(rules, dict) or rules in PRESETS else workspace / rules
    return load_rules(source).model_dump(mode="json", exclude_defaults=True)


PROFILE = _Profile(
    _make,
    champion="beam",
    cluster="combat",
    caveats=("The rules are partly assumed, so these are results about a simulator of the game.",),
)
