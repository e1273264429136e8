"""The plan of a bench: who plays, in which world, and what is measured."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.core.measures import CostBasis, Measures, measures_of
from aetherjudge.core.protocol import AnyGame, WorldName
from aetherjudge.io.errors import InputError, unknown

Side = Literal["baseline", "candidate"]

SIDES: tuple[Side, Side] = ("baseline", "candidate")
_IN_A_MATCH = Measures(guards=())


def other(side: Side) -> Side:
    return "candidate" if side == "baseline" else "baseline"


@dataclass(frozen=True)
class BenchPlan:
    """Who plays in a bench, in which world, and what is measured.

    Args:
        baseline: The engine to beat.
        candidate: The engine to set against it.
        game: The game, with its options.
        world: `exact`, which follows the forecast, or `sampled`, with real dice.
        seeds: Pairs for each snapshot: always 1 in the exact world. In the sampled world by default 8, or 1
            in a match and for episodes.
        seed: Chooses the sampled world's luck. It has no bearing on the engines' streams.
        engine_seeds: Choose the baseline's and the candidate's own random streams.
        measure: What the cluster test adds up. By default, the game's own choice.
        cost_basis: `total` or `per_decision`. By default, the game's own choice.
        limit: Play only the corpus's first so many snapshots.
        trial_seconds: The wall time after which a trial has overrun.
        budget_seconds: The wall time after which the bench stops, and is flagged as timed out.
        cost_unit: `steps`, `cpu`, `wall` or one of the engines' counts. By default, the dearest of the first
            three.
        cost_gate: A time that is clearly over this ratio stands for the cost, in place of steps that are not.
        match: The engines play each other. A pair is then two games, and its score their share of the points.
    """

    baseline: EngineSpec
    candidate: EngineSpec
    game: GameSpec = field(default_factory=GameSpec)
    world: WorldName = "exact"
    seeds: int | None = None
    seed: int = 0
    engine_seeds: tuple[int, int] = (0, 0)
    measure: str | None = None
    cost_basis: CostBasis | None = None
    limit: int | None = None
    trial_seconds: float = 300.0
    budget_seconds: float | None = None
    cost_unit: str | None = None
    cost_gate: float = 4.0
    match: bool = False

    def __post_init__(self) -> None:
        for name, choices in (("world", get_args(WorldName)), ("cost_basis", (*get_args(CostBasis), None))):
            if getattr(self, name) not in choices:
                raise InputError(unknown(name, getattr(self, name), filter(None, choices)))
        for name in ("seeds", "limit", "trial_seconds", "budget_seconds"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise InputError(f"{name} is {value}; give a number above 0")
        if self.world == "exact" and (self.seeds or 1) > 1:
            raise InputError(
                f"seeds is {self.seeds}, but the exact world has no luck, so each would repeat one pair; "
                "leave seeds out, or use the sampled world"
            )

    @property
    def pairs_per_snapshot(self) -> int:
        return self.seeds or (self.game.profile.seeds if self.world == "sampled" and not self.match else 1)

    @property
    def cluster(self) -> str:
        """The word for one unit of evidence."""
        return "opening" if self.match else self.game.profile.cluster

    def measures(self, game: AnyGame) -> Measures:
        """What is measured of a pair in this plan's `game`. Raises if that cannot be played as planned."""
        if self.match and not hasattr(game, "match_world"):
            raise InputError(
                f"match: {self.game.name} has no second seat; leave the match out or, for a game of your "
                "own, subclass aetherjudge.TwoPlayerGame"
            )
        return _IN_A_MATCH if self.match else measures_of(game)

    def chain_steps(self, game: AnyGame) -> tuple[str, ...]:
        """What decides a pair in this plan's `game`."""
        return ("points",) if self.match else game.chain_steps

    def engine(self, side: Side) -> EngineSpec:
        return self.baseline if side == "baseline" else self.candidate
