"""The mod's combat state, field for field. Any dialect validates; what is dumped is the newest."""

import re
import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_pascal

from aetherjudge.aethermancer.combat.view import LARGEST, Count, Small

OUR_KEY = "AetherJudge"
NAMELESS = "(nameless)"
"""Stands for the empty text that the mod writes where the game has no name."""

# Keys of the older dialects that the newest no longer has.
_RETIRED = {"index", "category", "subtypes", "combatresult"}


def _without_markup(text: str) -> str:
    return re.sub(r"<[^<>]*>|[\[\]]", "", text).replace("\n", " ").strip()


def _plain_name(text: str) -> str:
    name = " ".join(unicodedata.normalize("NFKC", text).split())
    if any(unicodedata.category(letter) == "Cc" for letter in name):
        raise ValueError(f"{text!r} is no name")
    return name or NAMELESS


def _no_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("true or false stands where a number belongs")
    return value


Prose = Annotated[str, Field(max_length=5000), AfterValidator(_without_markup)]
Name = Annotated[str, Field(max_length=150), AfterValidator(_plain_name)]
NUMBER = BeforeValidator(_no_flag)
Amount = Annotated[Count, NUMBER]
Signed = Annotated[int, Field(ge=-LARGEST, le=LARGEST), NUMBER]


class Wire(BaseModel):
    """Keys match in any case, a null counts as absent, and unknown keys are kept."""

    model_config = ConfigDict(frozen=True, extra="allow", alias_generator=to_pascal)

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        spellings = {str(field.alias).casefold(): field.alias for field in cls.model_fields.values()}
        return {
            spellings.get(key.casefold()) or key[:1].upper() + key[1:]: value
            for key, value in data.items()
            if value is not None and key.casefold() not in _RETIRED
        }


class Aether(Wire):
    fire: Amount = 0
    water: Amount = 0
    earth: Amount = 0
    wind: Amount = 0
    wild: Amount = 0

    @property
    def others(self) -> dict[str, Any]:
        """Stocks of kinds that we do not know, such as Neutral."""
        return {kind: amount for kind, amount in (self.model_extra or {}).items() if amount}


class Status(Wire):
    name: Name
    stacks: Amount


class Trait(Wire):
    name: Name
    description: Prose = ""
    is_signature: bool = False
    is_aura: bool = False


class Skill(Wire):
    name: Name
    description: Prose = ""
    cost: Aether | None = None
    can_use: bool | None = None


class Poise(Wire):
    element: Name
    current: Amount
    max: Amount


class Intent(Wire):
    skill: Name
    target: Name = "unknown"


class Monster(Wire):
    name: Name
    hp: Signed
    max_hp: Annotated[Amount, Field(ge=1)]
    shield: Amount = 0
    corruption: Amount = 0
    is_dead: bool = False
    elements: tuple[Name, ...] = ()
    types: tuple[Name, ...] = ()
    buffs: tuple[Status, ...] = ()
    debuffs: tuple[Status, ...] = ()
    traits: tuple[Trait, ...] | None = None
    skills: Annotated[tuple[Skill, ...], Field(max_length=32)] | None = None
    staggered: bool | None = None
    poise: tuple[Poise, ...] | None = None
    intended_action: Intent | None = None

    @property
    def alive(self) -> bool:
        return self.hp > 0 and not self.is_dead


class Consumable(Wire):
    name: Name
    description: Prose = ""
    current_charges: Annotated[Small, NUMBER]
    max_charges: Signed | None = None
    can_use: bool | None = None
    target_type: str | None = None


class Difference(BaseModel):
    """A field of the Combat that the visible state gets wrong, or does not show."""

    model_config = ConfigDict(frozen=True, extra="forbid", alias_generator=to_pascal)

    at: Annotated[tuple[str, ...], Field(min_length=1)]
    shown: Any = None
    actual: Any = None


class Carried(Wire):
    format: int
    outcome: str | None = None
    hidden: tuple[Difference, ...] = ()


Side = Annotated[tuple[Monster, ...], Field(min_length=1, max_length=16)]


class State(Wire):
    round: Annotated[int, Field(ge=0, le=1000), NUMBER]
    current_actor_index: int | None = None
    player_aether: Aether
    enemy_aether: Aether
    allies: Side
    enemies: Side
    consumables: Annotated[tuple[Consumable, ...], Field(max_length=32)] | None = None
    gold: int | None = None
    artifacts: Annotated[tuple[Consumable, ...], Field(max_length=32)] = ()
    carried: Annotated[Carried | None, Field(alias=OUR_KEY)] = None
    phase: str = "Combat"
    ready_for_input: Annotated[bool, Field(exclude=True)] = True
    is_player_turn: Annotated[bool, Field(exclude=True)] = True
    input_status: Annotated[str, Field(exclude=True)] = ""

    @property
    def items(self) -> tuple[Consumable, ...]:
        """`Artifacts` repeats part of `Consumables`, so it counts only where that is missing."""
        return self.artifacts if self.consumables is None else self.consumables
