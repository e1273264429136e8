"""Reading a name such as `connect_four(rows=5)/simulations=50`, and refusing games that cannot be served."""

from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from aetherjudge.io.errors import InputError, NotInstalledError, invalid, unknown

_LONGEST_CAUSE = 200


class Opposition(BaseModel, frozen=True, extra="forbid"):
    """The real opponent of a two-player game."""

    opponent: Literal["mcts", "perfect"] = "mcts"
    simulations: int = Field(default=100, ge=2, le=1_000_000)


def import_pyspiel() -> Any:
    try:
        import pyspiel
    except ImportError as error:
        raise NotInstalledError(
            "OpenSpiel is not installed; add the extra `spiel`, with `make setup` in a checkout, "
            "or else `pip install open_spiel`. It has wheels for Python 3.11 to 3.14"
        ) from error
    return pyspiel


def load(name: str) -> tuple[Any, Opposition]:
    """OpenSpiel's game, and the settings that follow it in the name."""
    place = f"game spiel:{name}"
    text, *settings = name.split("/")
    pairs = [setting.partition("=")[::2] for setting in settings]
    if len(dict(pairs)) < len(pairs):
        raise InputError(f"{place}: a setting is given twice; keep one")
    rules = _load_rules(place, text)
    if rules.num_players() == 1 and settings:
        raise InputError(f"{place}: has one player, so there is no opponent to set; use spiel:{text}")
    try:
        opposition = Opposition.model_validate(dict(pairs))
    except ValidationError as error:
        raise invalid(place, error) from error
    if opposition.opponent == "perfect" and "simulations" in opposition.model_fields_set:
        raise InputError(f"{place}: a perfect opponent runs no simulations; remove that setting")
    return rules, opposition


def _load_rules(place: str, text: str) -> Any:
    pyspiel = import_pyspiel()
    kinds = {kind.short_name: kind for kind in pyspiel.registered_games()}
    if (short := text.partition("(")[0]) not in kinds:
        raise InputError(f"{place}: {unknown('OpenSpiel game', short, kinds)}")
    # A name can come from a manifest, which must not be able to ask for a file.
    if "filename" in text or not kinds[short].default_loadable:
        raise InputError(f"{place}: is built from a file or another game; write a Game of your own for it")
    try:
        rules = pyspiel.load_game(text)
        rules.new_initial_state()
    except (pyspiel.SpielError, ValueError, IndexError) as error:
        cause = str(error).strip().partition("\n")[0][:_LONGEST_CAUSE]
        raise InputError(f"{place}: OpenSpiel cannot load it ({cause}); correct its parameters") from error
    if fault := _why_unfit(rules):
        raise InputError(
            f"{place}: {fault}; choose a sequential game of perfect information, for one player or two"
        )
    return rules


def _why_unfit(rules: Any) -> str | None:
    kind, players = rules.get_type(), rules.num_players()
    faults = {
        "its players do not move in turn": kind.dynamics.name != "SEQUENTIAL",
        "it hides information, which a search would see": kind.information.name != "PERFECT_INFORMATION",
        "it draws its own chance, which cannot be seeded": kind.chance_mode.name == "SAMPLED_STOCHASTIC",
        f"it has {players} players": players > 2,
        "it is not zero-sum": players == 2 and kind.utility.name != "ZERO_SUM",
        "OpenSpiel's bot cannot play running rewards": players == 2 and kind.reward_model.name != "TERMINAL",
        "its copies point into freed memory": kind.short_name == "morpion_solitaire",
    }
    return next((fault for fault, applies in faults.items() if applies), None)
