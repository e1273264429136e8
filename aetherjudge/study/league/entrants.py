"""Who plays in a game's league, or checks its corpus."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from aetherjudge.core.catalogue import DEFAULT_GAME, ENGINES
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.io.errors import InputError
from aetherjudge.judge.ledger.ledger import Ledger
from aetherjudge.study.champions import check_champion
from aetherjudge.study.lookup import find_engine, is_engine_file

RANDOM = "random"


def champion_of(
    workspace: Path, ledger: Ledger, game: GameSpec, named: str | None, otherwise: str | None = None
) -> tuple[str, EngineSpec]:
    """The game's champion. If it has none, the engine that is `named`, or else `otherwise`."""
    check_champion(workspace, ledger, "bench", game.name)
    if not (ledger.champion("bench", game.name) or game.profile.champion):
        if (key := named or otherwise) is None:
            raise InputError(f"game {game.name}: has no champion; name the engine to beat with --champion")
        return key, engine_in(workspace, ledger, game, key)
    key = ledger.production("bench", game.name)
    spec = engine_in(workspace, ledger, game, key)
    if named in (None, key):
        return key, spec
    # A program runs only if its own file is named.
    if is_engine_file(named) and (filed := find_engine(named, workspace)) == spec:
        return key, filed
    raise InputError(
        f"--champion: the champion of {game.name} is {key}, and only a verdict replaces it; enter "
        f"{named} with --engine"
    )


def engine_in(workspace: Path, ledger: Ledger, game: GameSpec, name: str) -> EngineSpec:
    return ledger.engines(game.name).get(name) or find_engine(name, workspace)


def unfit_for(game: GameSpec) -> set[str]:
    """The shipped engines that sit a game out. A search needs moves to try, which an episode lacks."""
    if game.name == DEFAULT_GAME:
        return {key for key, entry in ENGINES.items() if not entry.in_league}
    if not game.profile.episodic:
        return set()
    return ENGINES.keys() - ({RANDOM} if hasattr(game.load(), "random_action") else set())


def league_engines(
    workspace: Path, ledger: Ledger, game: GameSpec, champion: Mapping[str, EngineSpec], named: Sequence[str]
) -> dict[str, EngineSpec]:
    """By key: the engines that are known to play the game, its champions, and those named."""
    known, idle = ledger.engines(game.name), unfit_for(game)
    filed = [spec for key, spec in champion.items() if is_engine_file(key)]
    twins = {key for key in known if key not in ENGINES and known[key] in filed}
    engines = {key: spec for key, spec in known.items() if key not in idle | twins} | dict(champion)
    for name in (*filter(None, [game.profile.champion]), *named):
        spec = engines.get(name) or engine_in(workspace, ledger, game, name)
        # The file of an engine that a slice judged stands for it, and lets it run if it is a program.
        judged = (key for key in engines if key not in ENGINES and engines[key] == spec)
        engines[next(judged, name) if is_engine_file(name) else name] = spec
    return engines
