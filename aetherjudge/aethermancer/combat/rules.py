"""The rule switches, their presets, and rules files."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from aetherjudge.io.errors import InputError, invalid
from aetherjudge.io.files import digest
from aetherjudge.io.settings import among, read_toml, respelt, with_keys

Debuff = Literal["burn", "poison", "bleed", "terror", "weakness"]
Few = Annotated[int, Field(ge=0, le=100)]
Percent = Annotated[int, Field(ge=10, le=1000)]


class Ruleset(BaseModel):
    """The defaults are the real game's rules, as far as they are known."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    # Where the study describes another combat.
    initiative: bool = False
    """Units act in order of Speed, halved by Stagger, instead of side by side."""
    status_rounds: Few = 0
    """If not 0, a buff or debuff ends this many rounds after it was last applied."""
    capture_corruption_percent: Few = 0
    """If not 0, enemies gain Corruption, and can be captured once it is this share of their max HP."""
    aethermancer_hp: Annotated[int, Field(ge=0, le=1000)] = 0
    """If not 0, the Aethermancer can be hit, and the combat is lost when they fall."""
    round_cap: Annotated[int, Field(ge=1, le=1000)] = 30

    # Assumed: no source settles these.
    enemy_hp_percent: Percent = 100
    enemy_poise_percent: Percent = 100
    dearest_action_first: bool = True
    """If not, a script picks at random among the actions that it can pay for."""
    minions_act_after_host: bool = True
    """If not, they act once, as their side's turn ends."""
    minion_essence_cost: Few = 1
    minion_limit: Annotated[int, Field(ge=1, le=4)] = 1
    basic_attack_has_elements: bool = True
    stagger_lingers: bool = True
    """Stagger's extra damage goes on until the enemy has acted again."""
    one_free_action_per_monster: bool = False
    """If not, each free action can be used once a round."""
    capture_removes_enemy: bool = True
    income_follows_need: bool = True
    """If not, a monster's income is drawn from its own elements."""
    terror_before_crit: bool = True
    stagger_rounds_up: bool = True
    affliction_pool: Annotated[tuple[Debuff, ...], Field(min_length=1)] = (
        "burn",
        "poison",
        "terror",
        "weakness",
    )
    aging_rate: Few = 1
    shield_absorbs_burn: bool = True
    kill_interrupts: bool = True
    """Killing an enemy that planned a paid action interrupts it. The mod says so; the wiki omits it."""

    # Sourced. A patch of the game may change them, and the cross-check is tested by setting them wrong.
    shielded_damage_corrupts: bool = False
    shields_expire: bool = True
    crit_percent: Few = 50
    stagger_percent: Few = 50
    weakness_reduction: Few = 3
    regeneration_heal: Few = 5
    sidekick_damage: Few = 4
    poison_decay: Few = 1
    burn_decay: Few = 0
    bleed_damage: Few = 2
    terror_kept_percent: Few = 50
    dodge_every: Annotated[int, Field(ge=1, le=100)] = 2
    power_damage: Few = 1
    reset_round: Few = 3
    corruption_cap_percent: Few = 75
    """Of max HP, and at most max HP less 1. It is 75 on Normal, and 100 on Heroic."""

    @field_validator("affliction_pool")
    @classmethod
    def _as_a_set(cls, pool: tuple[Debuff, ...]) -> tuple[Debuff, ...]:
        return tuple(sorted(set(pool)))

    @property
    def fingerprint(self) -> str:
        """Of the switches that differ from the game's, so that adding a switch moves no fingerprint."""
        return digest({"version": RULES_VERSION} | self.model_dump(mode="json", exclude_defaults=True))


RULES_VERSION = 1
"""Raised whenever a change to the simulator, or to a default above, changes play."""

PRESETS = {
    "game": Ruleset(),
    "paper": Ruleset(initiative=True, status_rounds=3, capture_corruption_percent=10, aethermancer_hp=60),
}


def load_rules(source: str | Path | Ruleset | dict[str, object] = "game") -> Ruleset:
    """A preset by name, or switches from a TOML file or a mapping, where `preset` names what they change."""
    if isinstance(source, Ruleset):
        return source
    if isinstance(source, dict):
        place, switches = "rules", dict(source)
    elif str(source) in PRESETS:
        return PRESETS[str(source)]
    elif Path(source).is_file():
        place, switches = str(source), read_toml(Path(source))
    else:
        raise InputError(
            f"rules {str(source)!r}: no such preset or file; use {', '.join(PRESETS)} or a TOML file"
        )
    switches = respelt(place, with_keys(place, switches, ["preset"]), Ruleset)
    preset = among(switches.pop("preset", "game"), PRESETS)
    if not isinstance(preset, str) or preset not in PRESETS:
        raise InputError(f"{place}: preset {preset!r} does not exist; use {' or '.join(PRESETS)}")
    try:
        return Ruleset.model_validate(PRESETS[preset].model_dump() | switches)
    except ValidationError as error:
        raise invalid(place, error) from error
