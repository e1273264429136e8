"""What the bench needs of a game, of the world it is played in, and of an engine."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, Protocol, TypeVar

StateT = TypeVar("StateT")
MoveT = TypeVar("MoveT")
MoveT_contra = TypeVar("MoveT_contra", contravariant=True)
StateT_contra = TypeVar("StateT_contra", contravariant=True)

Outcome = Literal["victory", "draw", "timeout", "defeat"]
WorldName = Literal["exact", "sampled"]


class World(Protocol[StateT, MoveT_contra]):
    """Where a trial really happens. It holds the seed and the real opponent, which no engine sees."""

    def apply(self, state: StateT, move: MoveT_contra) -> StateT: ...


class Game(Protocol[StateT, MoveT]):
    """The rules as an engine may know them. States are immutable.

    `aetherjudge.check_game` tests an implementation. These further members are optional:

    - `start(seed)`: an opening state, from which corpora are generated.
    - `seat(state)`, `match_world(name, seed)`: for matches. The second is a world that makes one move, and
      gives the state as its next mover sees it. The first is the player who sees a state so, 0 or 1.
    - `opening_moves`: a generated corpus holds the states after so many random moves, not middles of games.
    - `with_horizon(state, moves)`: the state, in an episode that ends after so many of our moves.
    - `measures`: a `Measures`, with figures of the game's own to judge by, and its default one.
    - `running_score`: false if `evaluate` says nothing before the end.
    - `best_chain(state)`: a chain that no ending reached from this state can exceed.
    - `combat_identity(state)`: text that all states of one game share.
    - `state_identity(state)`: text that is equal for one position, however `encode` spells it.
    - `describe(state)`, `narrate(world, state, move)`, `facts(state)`, `world_notes()`: for reports.
    """

    chain_steps: tuple[str, ...]
    """The names of the comparison chain's steps. STRICT leaves out the last, unless it is the only one."""

    steps: int
    """How many moves `apply` has made."""

    def legal_moves(self, state: StateT) -> Sequence[MoveT]:
        """The moves that we can make in `state`. There is none exactly when the game is over."""

    def apply(self, state: StateT, move: MoveT) -> StateT:
        """The forecast: a pure function that plays `move` in `state`, then the opponent, up to our turn."""

    def decision_ended(self, before: StateT, after: StateT) -> bool:
        """Whether the opponent had a turn between the states `before` and `after`, or the game is over."""

    def outcome(self, state: StateT) -> Outcome | None:
        """How the game ended in `state`: `victory`, `draw`, `timeout` or `defeat`. None while it goes on."""

    def key(self, state: StateT) -> Hashable:
        """A value that is equal for every equal `state`. Never store it: it is valid only in this process."""

    def evaluate(self, state: StateT) -> float:
        """How good `state` is; more is better. That of a trial's last state is its score."""

    def chain(self, state: StateT) -> tuple[float, ...]:
        """One figure of `state` for each of `chain_steps`, so that the greater tuple is the better ending."""

    def encode(self, state: StateT) -> dict[str, Any]:
        """`state` as JSON data."""

    def decode(self, data: Mapping[str, Any]) -> StateT:
        """The state for which `encode` gave `data`."""

    def encode_move(self, state: StateT, move: MoveT) -> str:
        """`move`, which is legal in `state`, as text."""

    def decode_move(self, state: StateT, text: str) -> MoveT:
        """The move in `state` for which `encode_move` gave `text`."""

    def world(self, name: WorldName, seed: int) -> World[StateT, MoveT]:
        """Where a trial happens. `name` is `exact`, the forecast, or `sampled`, whose luck `seed` chooses."""

    def fingerprints(self) -> dict[str, str]:
        """Digests of what decides play, such as `rules` and `content`, stamped on corpora and results."""


@dataclass(frozen=True)
class Decision(Generic[MoveT]):
    """An engine's answer: what to play, and what finding it cost.

    Args:
        plan: The moves, in order, until the opponent next acts.
        steps: How many moves the search simulated, if it counts them.
        counts: Such as early exits or tokens, which the bench adds up over a trial. One can be the unit of
            cost.
    """

    plan: tuple[MoveT, ...]
    steps: int | None = None
    counts: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class ScoredPlan(Generic[MoveT]):
    plan: tuple[MoveT, ...]
    score: float
    leaf_score: float
    """The score at the search's horizon, before any rollout is blended in."""


@dataclass(frozen=True)
class Ranking(Generic[MoveT]):
    """Distinct plans, best first."""

    plans: tuple[ScoredPlan[MoveT], ...]
    steps: int


class Engine(Protocol[StateT_contra, MoveT]):
    def decide(self, state: StateT_contra) -> Decision[MoveT]: ...


class RankingEngine(Engine[StateT_contra, MoveT], Protocol):
    def top_k(self, state: StateT_contra, k: int) -> Ranking[MoveT]: ...


AnyGame = Game[Any, Any]
AnyEngine = Engine[Any, Any]
