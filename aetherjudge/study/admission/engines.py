"""The engines that check a corpus: a strong one, and one or two that are known to be weaker."""

from pathlib import Path
from typing import NamedTuple

from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.io.errors import InputError
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.study.admission.figures import FLOOR, WEAK
from aetherjudge.study.league.entrants import champion_of, engine_in, unfit_for
from aetherjudge.study.lookup import identity_of

_SEARCH = "beam-generic"


class Checkers(NamedTuple):
    champion: str
    weak: str | None
    floor: str | None
    engines: dict[str, EngineSpec]


def checking_engines(workspace: Path, game: GameSpec, strong: str | None, weak: str | None) -> Checkers:
    """Those that are named, or else those that suit the game."""
    ledger, unfit = read_ledger(workspace), unfit_for(game)
    champion, spec = champion_of(workspace, ledger, game, strong, None if _SEARCH in unfit else _SEARCH)
    if weak == champion:
        raise InputError(f"--engine: {weak} is the champion; name a weaker one")
    weak = weak or (WEAK if game.name == DEFAULT_GAME else None)
    floor = None if FLOOR in (*unfit, champion, weak) else FLOOR
    if not (weak or floor):
        raise InputError(
            f"game {game.name}: no shipped engine is weaker than {champion}; name one with --engine"
        )
    engines = {champion: spec} | {
        key: engine_in(workspace, ledger, game, key) for key in (weak, floor) if key
    }
    for key, each in engines.items():
        identity_of(each, game, workspace, key)
    return Checkers(champion, weak, floor, engines)
