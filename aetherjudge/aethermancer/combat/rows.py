"""One class for each content table, with a field for each column."""

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from aetherjudge.aethermancer.combat import seen
from aetherjudge.aethermancer.combat.codes import aether
from aetherjudge.aethermancer.combat.notation.effects import parse_effects
from aetherjudge.aethermancer.combat.notation.syntax import (
    Context,
    Effects,
    Modifier,
    TraitRules,
    first_attack,
)
from aetherjudge.aethermancer.combat.notation.traits import parse_minion_modifier, parse_trait
from aetherjudge.aethermancer.combat.view import Element, Name, Small

T = TypeVar("T")


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _split(value: Any) -> Any:
    return tuple(part.strip() for part in value.lower().split("|")) if isinstance(value, str) else value


def _names(value: Any) -> Any:
    return tuple(part.strip() for part in value.split("|")) if isinstance(value, str) else value


def _runnable_if_given(effects: str) -> str:
    return effects and _runnable(effects)


def _hp_at(cell: str) -> str:
    seen.read_hp(cell)
    return cell


def _poise_at(cell: str) -> str:
    seen.read_poise(cell)
    return cell


def _runnable(effects: str) -> str:
    parse_effects(effects)
    return effects


Word = Annotated[T, BeforeValidator(_lower)]
Words = Annotated[tuple[T, ...], BeforeValidator(_split)]
EffectsText = Annotated[str, BeforeValidator(_lower), AfterValidator(_runnable)]
Coverage = Literal["full", "partial", "none"]
Figure = Annotated[int, Field(ge=1, le=5000)]
HpAt = Annotated[str, AfterValidator(_hp_at)]
PoiseAt = Annotated[str, AfterValidator(_poise_at)]


class Row(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: Name


class ActionRow(Row):
    pool: Word[Literal["starting", "regular", "maverick", "special"]] = "regular"
    types: Words[str] = ()
    elements: Words[Element] = ()
    cost_fire: Small = 0
    cost_earth: Small = 0
    cost_water: Small = 0
    cost_wind: Small = 0
    cost_wild: Small = 0
    kind: Word[Literal["attack", "support", "dedicated_support"]]
    free: bool = False
    target: Word[Literal["enemy", "ally", "all_enemies", "none"]]
    hits: int | None = None
    damage: int | None = None
    effects: EffectsText
    enemy_effects: Annotated[Word[str], AfterValidator(_runnable_if_given)] = ""
    """What it does in a kit given by a monster's `enemy_actions`, where that differs."""
    captured: Word[Coverage] = "full"
    grammar: str = ""
    doubt: str = ""
    source: str = ""

    @property
    def cost(self) -> dict[str, int]:
        return {kind: units for kind in aether.CODES if (units := getattr(self, f"cost_{kind}"))}

    @model_validator(mode="after")
    def _kind_fits_effects(self) -> Self:
        if (self.kind == "attack") != (first_attack(parse_effects(self.effects)) is not None):
            raise ValueError("an attack needs a `dmg` op, and a support cannot have one; correct `kind`")
        return self


class TraitRow(Row):
    pool: Word[Literal["signature", "regular", "maverick"]] = "regular"
    types: Words[str] = ()
    monster: str = ""
    aura: bool = False
    aging: bool = False
    rules: Word[str] = ""
    captured: Word[Coverage] = "full"
    rule_text: str = ""

    @property
    def parsed(self) -> TraitRules:
        return parse_trait(self.rules)

    @model_validator(mode="after")
    def _rules_run(self) -> Self:
        if self.parsed == TraitRules() and self.captured != "none":
            raise ValueError("`rules` is empty; write them, or set `captured` to none")
        return self


class MinionRow(Row):
    elements: Words[Element] = ()
    essence: Small = 4
    modifier: Word[str] = ""
    effects: Word[str]

    @property
    def parsed(self) -> tuple[Effects, Modifier | None]:
        modifier = parse_minion_modifier(self.modifier) if self.modifier else None
        return parse_effects(self.effects, Context("minion", minion=True)), modifier

    @model_validator(mode="after")
    def _effects_run(self) -> Self:
        _ = self.parsed
        return self


class ArtifactRow(Row):
    charges: Small = 2
    charges_upgraded: Small = 3
    target: Word[Literal["enemy", "ally", "all_enemies", "none"]]
    effects: EffectsText
    captured: Word[Coverage] = "full"


class ResetRow(Row):
    """What a Poise reset grants. Its name is a Type."""

    name: Word[Name] = Field(alias="type")
    effects: EffectsText


class MonsterRow(Row):
    species: str = ""
    shifted: bool = False
    elements: Words[Element]
    types: Words[str]
    signature_trait: str = ""
    starter: bool = False
    champion_tier: Annotated[int, Field(ge=1, le=3)] | None = None
    basic_action: str = "Basic Attack"
    action_1: str
    action_1_evidence: str = ""
    action_2: str
    action_2_evidence: str = ""
    base_hp: str = ""
    player_hp_seen: str = ""
    enemy_hp_seen: str = ""
    poise_element_seen: Word[Element | Literal["any"]] | None = None
    poise_seen: str = ""

    # Figures at level 1 that replace the stand-in formulas. The shipped table has none.
    own_hp: Figure | None = None
    enemy_hp: Figure | None = None
    poise: Figure | None = None
    speed: Figure | None = None

    # What was seen in play, which outranks all the above.
    own_hp_at: HpAt = ""
    enemy_hp_at: HpAt = ""
    poise_at: PoiseAt = ""
    champion_hp_at: HpAt = ""
    champion_poise_at: PoiseAt = ""
    enemy_actions: Annotated[tuple[Name, ...], BeforeValidator(_names), Field(max_length=8)] = ()
    """Its kit as an enemy, the basic action first. It replaces the assumed damage perk too."""
    source: str = ""

    @property
    def starting_actions(self) -> tuple[str, ...]:
        return (self.basic_action, self.action_1, self.action_2)


def species_name(form: MonsterRow) -> str:
    return form.species or form.name
