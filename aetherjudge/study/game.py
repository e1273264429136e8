"""The game that a slice file names, with its rules and content found in the workspace."""

from pathlib import Path
from typing import Any

from pydantic import JsonValue

from aetherjudge.combat.content import load_content
from aetherjudge.combat.rules import PRESETS, load_rules
from aetherjudge.corpus.tables import are_ours
from aetherjudge.errors import InputError
from aetherjudge.games.aethermancer.fingerprints import fingerprints
from aetherjudge.games.protocol import AnyGame
from aetherjudge.games.registry import GameSpec
from aetherjudge.ledger.events import Registered
from aetherjudge.study.tables import OURS_ALONE, content_of

AETHERMANCER = GameSpec().name

Rules = str | dict[str, JsonValue]
"""A preset, a rules file, or switches."""


def game_spec(
    workspace: Path,
    name: str = AETHERMANCER,
    rules: Rules | None = None,
    content: str | None = None,
    variant: Rules | None = None,
) -> GameSpec:
    """A `variant` replaces `rules`, unless it is switches with no `preset`: those are laid over them."""
    options: dict[str, object] = {}
    if name != AETHERMANCER:
        if content is not None:
            raise InputError(f"content: only {AETHERMANCER} has content tables; remove it")
        chosen = rules if variant is None else variant
        return GameSpec(name, {} if chosen is None else {"rules": chosen})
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
    return GameSpec(name, options)


def _switches(workspace: Path, rules: str | dict[str, Any]) -> dict[str, Any]:
    source = rules if isinstance(rules, dict) or rules in PRESETS else workspace / rules
    return load_rules(source).model_dump(mode="json", exclude_defaults=True)


def load_game(spec: GameSpec) -> AnyGame:
    try:
        return spec.load()
    except (ImportError, AttributeError) as error:
        raise InputError(f"game: {spec.name} cannot be imported ({error}); name a module:factory") from error


def registered_fingerprints(workspace: Path, registered: Registered) -> dict[str, str]:
    """Those of a slice's game, as it is today. No kernel is compiled for them."""
    spec = registered_spec(workspace, registered)
    if spec.name != AETHERMANCER:
        return load_game(spec).fingerprints()
    return fingerprints(
        load_rules(spec.options.get("rules", "game")), load_content(spec.options.get("content"))
    )


def registered_spec(workspace: Path, registered: Registered) -> GameSpec:
    plan: dict[str, Any] = registered.plan
    name, content = plan.get("game", AETHERMANCER), plan.get("content")
    if name == AETHERMANCER and not are_ours(registered.fingerprints):
        content = content_of(workspace, plan, registered)
    return game_spec(workspace, name, plan.get("rules"), content)
