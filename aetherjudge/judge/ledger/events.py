"""What the ledger records."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, JsonValue

from aetherjudge.core.catalogue import EngineStatus
from aetherjudge.core.engines.spec import EngineSpec

Surface = Literal["bench", "advisor"]
SURFACES: tuple[Surface, ...] = ("bench", "advisor")
Histogram = tuple[tuple[float, int], ...]
"""Each total, with the number of clusters that reached it."""
Inputs = dict[str, dict[str, str]]
"""By an engine's fingerprint, the digest of each module, data file and program that it was seen to use."""
OUTSIDE_RESULTS = "results"
"""The name of the game and of the factory when tables of results were judged and nothing was played."""
BLOCKED = "EXECUTION_BLOCKED"
"""The tag of a verdict that waits for a person. No other verdict can be replaced by the same slice."""


class Plain(BaseModel, frozen=True, extra="forbid"):
    pass


class EngineId(Plain, frozen=True):
    """One configuration of an engine."""

    key: str
    """The name that it is judged under. For a variant it differs from `engine`, which builds it."""
    engine: str
    parameters: dict[str, JsonValue] = {}
    factory: str
    fingerprint: str
    core: str | None = None
    """For an engine that runs the user's code, the fingerprint without the files that it reads."""
    code: str | None = None
    """For a factory of the user's, a digest of its own code without its name."""

    @property
    def spec(self) -> EngineSpec:
        return EngineSpec(self.engine, self.parameters).as_recorded()

    def may_be(self, recorded: "EngineId") -> bool:
        """Whether this matches a recorded engine. The first release listed no files: `core` is enough."""
        return recorded.fingerprint in (self.fingerprint, None if recorded.core else self.core)

    def is_variant_of(self, recorded: "EngineId") -> bool:
        """Whether it comes from the same factory, even one that was renamed or moved since."""
        if not self.code or recorded.factory.startswith("aetherjudge."):
            return self.factory == recorded.factory
        return (
            self.code == recorded.code or self.factory.partition(":")[2] == recorded.factory.partition(":")[2]
        )


class CorpusId(Plain, frozen=True):
    id: str
    content_hash: str
    held_out: bool
    combats: tuple[str, ...] = ()
    """In a look, each combat's identity, so that a renamed copy or a part of the corpus is recognised."""

    def overlaps(self, other: "CorpusId") -> bool:
        return self.content_hash == other.content_hash or not set(self.combats).isdisjoint(other.combats)


class Registered(Plain, frozen=True):
    type: Literal["registered"] = "registered"
    slice: str
    plan_hash: str
    plan: dict[str, JsonValue]
    """The plan as plain data, of which `plan_hash` is the digest."""
    corpora: dict[str, CorpusId] = {}
    """By role, such as `design` or `independent`."""
    subjects: tuple[EngineId, ...] = ()
    fingerprints: dict[str, str] = {}
    baseline: EngineId | None = None
    inputs: Inputs = {}
    defaults: dict[str, str] = {}
    """The values that unset criteria had at registration. Read it through `criteria_defaults`."""
    looks: tuple[int, ...] = ()
    """The independent corpus's clusters at each planned look. Empty if it is judged once, whole."""

    def led_by(self, candidate: EngineId) -> "Registered":
        """A copy whose first subject, the one that a verdict concerns, is this one."""
        others = (each for each in self.subjects if each != candidate)
        return self.model_copy(update={"subjects": (candidate, *others)})

    @property
    def criteria_defaults(self) -> dict[str, str]:
        """The defaults at registration. The first release stored none, so they are derived from the plan."""
        plan: dict[str, Any] = self.plan
        if self.defaults:
            return self.defaults
        if plan.get("criteria", {}).get("rule") == "paper":
            return {"measure": "strict_wins", "cost_basis": "per_decision"}
        failures = plan.get("kind") != "results" or {"failed", "baseline_failed"} & set(
            plan.get("scoring", ())
        )
        return {"measure": "defeats_saved" if failures else "strict_wins", "cost_basis": "total"}

    @property
    def terms(self) -> dict[str, Any]:
        return terms_of(self.plan, self.criteria_defaults)


def terms_of(plan: Mapping[str, Any], defaults: Mapping[str, str]) -> dict[str, Any]:
    """The plan's terms: the settings and criteria that must be fixed before any result is seen."""
    names = ("baseline", "baseline_parameters", "rules", "content", "world", "seeds", "match", "scoring")
    return {
        **{name: plan.get(name) for name in names},
        **defaults,
        **plan.get("criteria", {}),
        "promotion": None,
        # Replays pool whether or not they could stop early.
        "looks": None,
    }


class Chosen(Plain, frozen=True):
    """The cell that won a slice's design corpus. From here on, it is that slice's candidate."""

    type: Literal["chosen"] = "chosen"
    slice: str
    cell: str
    subject: EngineId
    passed_over: dict[str, str] = {}
    """By cell, what stood in its way."""


class Look(Plain, frozen=True):
    """Engines are about to play on a held-out corpus."""

    type: Literal["look"] = "look"
    by: str
    """`slice ID`, or a command."""
    corpus: CorpusId
    subjects: tuple[EngineId, ...]
    inputs: Inputs = {}


class Abandoned(Plain, frozen=True):
    type: Literal["abandoned"] = "abandoned"
    slice: str
    cause: str


class Resumed(Plain, frozen=True):
    type: Literal["resumed"] = "resumed"
    slice: str


class Closed(Plain, frozen=True):
    """A slice's verdict."""

    type: Literal["verdict"] = "verdict"
    slice: str
    verdict: str
    tags: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    """Its main figures, in words."""
    trials_digest: str
    fingerprints: dict[str, str] = {}
    game: str | None = None
    surface: Surface | None = None
    """The surface on which it can change an engine's status. None if it can change none."""
    candidate: EngineId | None = None
    baseline: EngineId | None = None
    champion: str | None = None
    """The champion that a user's game declared. It is kept here, so that reading imports no such game."""
    benched: dict[str, str] = {}
    """By role, the fingerprint of the candidate that really played."""
    disposes_of: str | None = None
    """The slice whose evidence it rests on, if it played nothing itself."""
    figures: dict[str, float] = {}
    pairs: dict[str, str] = {}
    """For each bench, a letter a pair: W or L for a STRICT win or loss, w or l on the final score, or =."""
    inputs: Inputs = {}
    judge: int = 1
    """The version of the judge."""
    replay: dict[str, Histogram] = {}
    """For later replays to pool: the independent corpus's totals, in the measure and in each guard."""
    versions: dict[str, str] = {}
    """Of `aetherjudge` and `python`, and the workspace's git `commit` if it has one."""
    last_look: int | None = None
    """The planned look, from 1, at which the replay ended. A later run plays exactly that far."""


class KindChanged(Plain, frozen=True):
    type: Literal["kind"] = "kind"
    slice: str
    game: str
    subject: EngineId
    surface: Surface
    kind: EngineStatus


class Flag(Plain, frozen=True):
    """A parameter that an engine's key may no longer vary."""

    key: str
    flag: str
    value: JsonValue
    surface: Surface | Literal["both"] = "both"
    reason: Annotated[str, Field(min_length=1)]


class Frozen(Flag, frozen=True):
    type: Literal["frozen"] = "frozen"
    slice: str


class Superseded(Plain, frozen=True):
    type: Literal["superseded"] = "superseded"
    slice: str
    by: str
    reason: str


class Merged(Plain, frozen=True):
    """Joins branches, and says how to read their entries. It includes earlier merges' rulings."""

    type: Literal["merged"] = "merged"
    joins: tuple[str, ...]
    """The last hash of each branch, but for the one in `previous`."""
    fallen: dict[str, str] = {}
    """By the hash of a verdict, why it can promote nothing."""
    void: tuple[str, ...] = ()
    """The hashes of the `KindChanged` entries that no longer count."""
    renamed: dict[str, dict[str, str]] = {}
    """By an entry's hash, the new id of each slice in it whose id the other branch keeps."""


Event = Registered | Chosen | Look | Abandoned | Resumed | Closed | KindChanged | Frozen | Superseded | Merged


class Entry(Plain, frozen=True):
    format: Literal[1] = 1
    number: int
    previous: str
    time: str
    event: Annotated[Event, Field(discriminator="type")]
    hash: str
