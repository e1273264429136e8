"""Questions about one position of a fight: the best plans, a what-if, and the last chance to win."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tqdm import tqdm

from aetherjudge.aethermancer.engines.score import explain
from aetherjudge.aethermancer.explore.fights import Fight
from aetherjudge.aethermancer.explore.forcing import force, playable, read_plan, resume
from aetherjudge.aethermancer.mod.writer import write_state
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import forecast
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import write_atomically

RESCUE_PLANS = 8
_LENDS_PLANS = EngineSpec("beam")


@dataclass(frozen=True)
class Option:
    """One plan at a moment of a fight."""

    moves: tuple[str, ...]
    """As text that `what_if` and `play` take."""
    score: float
    """What the engine ranked it by."""
    leaf_score: float
    terms: dict[str, float]
    """The beam's score of the position that the plan is forecast to reach, in points."""
    played: bool
    rollout: Fight = field(repr=False)
    """The plan, and then the fight's own engine, in the fight's own world."""


@dataclass(frozen=True)
class Options:
    """The best plans at a moment, and the engine that ranked them."""

    ranked_by: str
    plans: tuple[Option, ...]
    """Best first."""
    mid_plan: bool = False
    """Whether the fight's engine was following an earlier plan here, and so was not asked."""


@dataclass(frozen=True)
class Rescue:
    """A plan that would have won a lost fight."""

    at: int
    """The moment of the lost fight."""
    rank: int
    """Of the plan, from 1."""
    option: Option


def top_plans(fight: Fight, at: int, k: int = 3) -> Options:
    """The engine's best plans at a moment. An engine that ranks none borrows the beam's.

    Args:
        fight: One of a duel's `fights`, or what `what_if` gave.
        at: The moment, from 0, as `fight.find` gives it.
        k: How many, at most.
    """
    ranker, decision = _ranker(fight), fight.moment(at).decision
    mid_plan = any(moment.decision == decision for moment in fight.history(at))
    return Options(ranker.key, tuple(_options(fight, at, k, ranker)), mid_plan)


def legal_moves(fight: Fight, at: int) -> list[str]:
    """The moves that can be made at a moment, as text that `what_if` takes.

    Args:
        fight: One of a duel's `fights`, or what `what_if` gave.
        at: The moment, from 0, as `fight.find` gives it.
    """
    game, state = fight.setting.game, fight.moment(at).state
    return [game.encode_move(state, move) for move in game.legal_moves(state)]


def what_if(fight: Fight, at: int, move: str | Iterable[str] | Option) -> Fight:
    """The rest of the fight if a move or a plan is forced. To force what was played repeats the fight.

    The same engine goes on, with the same luck, and with the random stream and memory that it had there.

    Args:
        fight: One of a duel's `fights`, or what `what_if` gave.
        at: The moment, from 0, as `fight.find` gives it.
        move: A legal move, written as in a plan's `moves`; several, up to the enemies' turn; or a plan of
            `top_plans` or `last_rescue`. If they stop short of that turn, the engine plans the rest.
    """
    given = move.moves if isinstance(move, Option) else move
    texts = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    plan = read_plan(fight.setting, fight.moment(at).state, texts)
    return force(fight, at, plan, f"If {', '.join(texts)}")


def last_rescue(fight: Fight, k: int = RESCUE_PLANS) -> Rescue | None:
    """The latest decision of a lost fight at which another plan wins. None if no plan that was tried does.

    Args:
        fight: One that ends in defeat or a timeout.
        k: How many of the best plans to try at each decision.
    """
    if not fight.lost:
        raise InputError(f"{fight.name}: is not known to be lost; choose a fight that ends in defeat")
    ranker = _ranker(fight)
    starts = {moment.decision: at for at, moment in reversed(list(enumerate(fight.moments)))}
    with tqdm(starts.values(), "Searching back", unit="decision", delay=1, leave=False) as backwards:
        for at in backwards:
            for rank, option in enumerate(_options(fight, at, k, ranker), 1):
                if option.rollout.outcome == "victory" and not option.played:
                    return Rescue(at, rank, option)
    return None


def save_position(fight: Fight, at: int, path: Path | str) -> Path:
    """Write a moment as a state that `advise` and `play` read, and return its path.

    Args:
        fight: One of a duel's `fights`, or what `what_if` gave.
        at: The moment, from 0, as `fight.find` gives it.
        path: The file. One with other content is refused, and left alone.
    """
    path = Path(path)
    usable = {(actor, action) for actor, action, *_ in (text.split(":") for text in legal_moves(fight, at))}
    state = write_state(fight.moment(at).state.view(), fight.setting.game.content, usable)
    data = (json.dumps(state, indent=1) + "\n").encode()
    try:
        if path.exists() and path.read_bytes() != data:
            raise InputError(f"{path}: already holds something else; choose another name")
        write_atomically(path, data)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}); choose another name") from error
    return path


def _ranker(fight: Fight) -> EngineSpec:
    return fight.setting.engine if hasattr(fight.setting.new_engine(), "top_k") else _LENDS_PLANS


def _options(fight: Fight, at: int, k: int, ranker: EngineSpec) -> Iterator[Option]:
    if k < 1:
        raise InputError(f"k is {k}; ask for at least 1 plan")
    setting, game, state = fight.setting, fight.setting.game, fight.moment(at).state
    engine: Any = resume(fight, at)[0] if ranker is setting.engine else ranker.build(game)
    weights = ranker.settings().get("weights")
    for rank, scored in enumerate(engine.top_k(state, k).plans, 1):
        moves = tuple(game.encode_move(state, move) for move in scored.plan)
        made = len(playable(setting, state, scored.plan)[0])
        yield Option(
            moves,
            scored.score,
            scored.leaf_score,
            explain(forecast(game, state, scored.plan), weights),
            moves[:made] == fight.moves_from(at)[:made],
            force(fight, at, scored.plan, f"Plan {rank}"),
        )
