"""`Combat` and its parts: a combat in names and numbers, as users read it and files store it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, GetCoreSchemaHandler, model_validator
from pydantic_core import core_schema

K = TypeVar("K")
V = TypeVar("V")


class FrozenMap(Mapping[K, V]):
    """Holds counts: entries that are zero are dropped, so equal stocks compare equal."""

    def __init__(self, entries: Mapping[K, V] | Iterable[tuple[K, V]] = ()) -> None:
        self._entries = {key: value for key, value in dict(entries).items() if value}

    def __getitem__(self, key: K) -> V:
        return self._entries[key]

    def __iter__(self) -> Iterator[K]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __hash__(self) -> int:
        return hash(frozenset(self._entries.items()))

    def __repr__(self) -> str:
        return repr(self._entries)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        plain = core_schema.dict_schema(*map(handler.generate_schema, get_args(source)))
        return core_schema.no_info_after_validator_function(
            cls,
            plain,
            serialization=core_schema.plain_serializer_function_ser_schema(lambda self: dict(self)),
        )


AETHERMANCER = "Aethermancer"
CAPTURE = "Capture Action"
LARGEST = 30_000

Element = Literal["fire", "earth", "water", "wind", "wild"]
StatusName = Literal[
    "power", "temp_power", "force", "glory", "dodge", "sidekick", "redirect", "regeneration", "age",
    "cooking", "burn", "poison", "bleed", "terror", "weakness",
]  # fmt: skip
Count = Annotated[int, Field(ge=0, le=LARGEST)]
Small = Annotated[int, Field(ge=0, le=100)]
Name = Annotated[str, Field(min_length=1, max_length=200)]


class ViewModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Skill(ViewModel):
    """An action that a monster knows. `cost` and `effects`, when given, outrank the tables."""

    name: Name
    cost: FrozenMap[Element, Small] | None = None
    effects: str | None = None
    used: bool = False
    """Used in this combat; kept only for actions where that matters."""
    used_this_round: bool = False
    growth: Count = 0


class Perks(ViewModel):
    damage: Small = 0
    defense: Small = 0
    healing: Small = 0
    shielding: Small = 0
    aether: Small = 0
    crit_damage: Small = 0
    crit_chance: Annotated[tuple[Small, ...], Field(max_length=6)] = ()
    evasion: Annotated[tuple[Small, ...], Field(max_length=6)] = ()


class PoiseBar(ViewModel):
    element: Element | Literal["any"]
    current: Count
    max: Annotated[int, Field(ge=1, le=LARGEST)]


class Intent(ViewModel):
    """An action that an enemy has announced and not yet taken."""

    action: Name
    target: Name | None = None
    purged: bool = False
    """Its Aether is gone, so the basic action takes its place."""


class Minion(ViewModel):
    name: Name
    essence: Annotated[int, Field(ge=1, le=LARGEST)]


class Monster(ViewModel):
    name: Name
    """Unique in the combat; moves and intents refer to it."""
    form: Name
    """A row of the monster table. An unknown form plays all the same, from the fields here."""
    level: Annotated[int, Field(ge=1, le=100)] = 1
    champion: bool = False
    elements: tuple[Element, ...] = ()
    types: tuple[str, ...] = ()
    skills: Annotated[tuple[Skill, ...], Field(min_length=1, max_length=8)]
    """The basic action comes first."""
    traits: Annotated[tuple[Name, ...], Field(max_length=10)] = ()
    perks: Perks = Perks()

    hp: Count
    max_hp: Annotated[int, Field(ge=1, le=LARGEST)]
    shield: Count = 0
    corruption: Count = 0
    statuses: FrozenMap[StatusName, Count] = FrozenMap()
    status_rounds: FrozenMap[StatusName, Small] = FrozenMap()
    """Rounds left, under rules that time statuses."""
    minions: Annotated[tuple[Minion, ...], Field(max_length=4)] = ()
    retaliations: Annotated[tuple[Name, ...], Field(max_length=6)] = ()
    """The actions that granted it a Retaliate."""

    turns_left: Annotated[int, Field(ge=0, le=2)] = 1
    reactivated: bool = False
    has_attacked: bool = False

    poise: Annotated[tuple[PoiseBar, ...], Field(max_length=3)] = ()
    stagger: Literal["none", "loses_turn", "recovering"] = "none"
    """A staggered enemy first loses a turn. It then acts once, still staggered, and resets."""
    was_staggered: bool = False
    captured: bool = False
    intents: Annotated[tuple[Intent, ...], Field(max_length=4)] = ()

    counters: FrozenMap[str, Count] = FrozenMap()
    """Running sums of its traits, and its draws of chance this round."""

    @model_validator(mode="after")
    def _within_maxima(self) -> Self:
        if self.hp > self.max_hp:
            raise ValueError(f"{self.name} has {self.hp} HP of at most {self.max_hp}; correct one of the two")
        if any(bar.current > bar.max for bar in self.poise):
            raise ValueError(f"{self.name} has more Poise than its maximum; correct one of the two")
        return self


class Artifact(ViewModel):
    """An artifact, or CAPTURE. `effects`, when given, outranks the tables."""

    name: Name
    charges: Small
    effects: str | None = None


class Combat(ViewModel):
    """A combat at a moment when the player is to move, or at its end."""

    round: Annotated[int, Field(ge=1, le=1000)] = 1
    allies: Annotated[tuple[Monster, ...], Field(min_length=1, max_length=3)]
    enemies: Annotated[tuple[Monster, ...], Field(min_length=1, max_length=3)]
    aethermancer: Monster | None = None
    """Left out while there is nothing to say of them."""
    ally_aether: FrozenMap[Element, Count] = FrozenMap()
    enemy_aether: FrozenMap[Element, Count] = FrozenMap()
    artifacts: Annotated[tuple[Artifact, ...], Field(max_length=8)] = ()
    artifact_used: bool = False
    tide: Element = "fire"
    """The element drawn for this round, which only some traits read."""
    initiative: tuple[Name, ...] = ()
    """Under initiative by Speed: who has had a turn this round, ending with the one whose turn it is."""
    enemy_hp_percent: Annotated[int, Field(ge=10, le=1000)] = 100
    enemy_poise_percent: Annotated[int, Field(ge=10, le=1000)] = 100
    """The two rules of those names under which the enemies' figures are stated here."""
    timed_out: bool = False

    @model_validator(mode="after")
    def _names_are_usable(self) -> Self:
        names = [AETHERMANCER, *(monster.name for monster in self.allies + self.enemies)]
        if len({name.casefold() for name in names}) < len(names):
            raise ValueError("two monsters share a name; number them, as in 'Ooze 1' and 'Ooze 2'")
        if strangers := set(self.initiative) - set(names):
            raise ValueError(f"initiative lists {min(strangers)!r}; name a monster of this combat")
        for enemy in self.enemies:
            for intent in enemy.intents:
                if intent.target is not None and intent.target not in names:
                    raise ValueError(f"{enemy.name} aims at {intent.target!r}; name a monster of this combat")
                if intent.action not in [skill.name for skill in enemy.skills]:
                    raise ValueError(f"{enemy.name} intends {intent.action!r}; add that to its skills")
        return self
