"""Draw random parties and encounters that obey the game's learning and tier rules."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from aetherjudge.aethermancer.combat import formulas
from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.rows import ActionRow, MonsterRow, TraitRow, species_name
from aetherjudge.aethermancer.combat.view import CAPTURE, Artifact, Combat, Monster, Perks, PoiseBar, Skill

T = TypeVar("T")

# The (tier, champion) of each combat in turn. A run's biomes have 4, 3 and 3 zones, and a champion ends each.
_STAGES = {
    "first": ((1, False),),
    "early": ((1, False), (1, False), (2, False)),
    "runs": tuple(
        (tier, zone == zones) for tier, zones in ((1, 4), (2, 3), (3, 3)) for zone in range(1, zones + 1)
    ),
}
_MOST_ACTIONS = _MOST_TRAITS = 4
_FLASK = "Monster Flask"
_LEVELS = {1: (1, 4), 2: (5, 7), 3: (8, 10)}
_PERKS: dict[str, int | tuple[int]] = {
    "damage": 1, "defense": 1, "healing": 1, "shielding": 1, "aether": 1, "crit_damage": 2,
    "crit_chance": (15,), "evasion": (10,),
}  # fmt: skip
_CHAMPION_TRAITS = {"Warden": ("Hexing Strikes",), "Star Spawn": ("Momentum", "Ancient Power")}


@dataclass(frozen=True)
class Strength:
    """Assumed, by tier: the enemies' HP against the stand-in formulas, and two of their perks."""

    hp_percent: tuple[int, int, int] = (300, 280, 320)
    damage: tuple[int, int, int] = (7, 10, 14)
    aether: tuple[int, int, int] = (1, 1, 1)
    champion_hp_percent: tuple[int, int, int] = (220, 220, 230)
    champion_damage: tuple[int, int, int] = (3, 2, 3)
    champion_aether: int = 2


SEEN = Strength((100, 100, 100), (0, 0, 0), (0, 0, 0), (100, 100, 100), (0, 0, 0), 0)
"""The stand-in formulas alone. They were fitted to the few enemies seen in the game, so it too is assumed."""


class Dealer:
    """Draws from one seeded stream. It uses only `random()`, which Python keeps the same in every version."""

    def __init__(self, content: Content, seed: str, species: Sequence[str], strength: Strength) -> None:
        self._content = content
        self._random = random.Random(seed).random
        self._forms = [form for form in content.monsters.values() if species_name(form) in species]
        self._strength = strength

    def combat(self, tier: int, champion: bool) -> Combat:
        """Rested monsters, before the combat opens."""
        low, high = _LEVELS[tier]
        level = high if champion else self._pick(range(low, high + 1))
        allies = self._party(level)
        enemies = [self._champion(tier, level)] if champion else self._pack(tier, level)
        return Combat(
            allies=tuple(allies), enemies=_named_apart(enemies, allies), artifacts=self._artifacts(tier)
        )

    def _pick(self, options: Sequence[T]) -> T:
        return options[int(self._random() * len(options))]

    def _party(self, level: int) -> list[Monster]:
        forms = [self._pick([form for form in self._forms if form.starter] or self._forms)]
        while len(forms) < (2 if level == 1 else 3):
            taken = {species_name(form) for form in forms}
            forms.append(self._pick([form for form in self._forms if species_name(form) not in taken]))
        party_types = {name for form in forms for name in form.types}
        auras: set[str] = set()
        party = []
        for form in forms:
            perks = {name: _PERKS[name] for name in (self._pick(list(_PERKS)) for _ in range(1 + level // 4))}
            max_hp = formulas.own_hp(form, level)
            party.append(
                _monster(form, level, max_hp, Perks.model_validate(perks)).model_copy(
                    update={
                        "skills": self._learn_actions(form, level, party_types),
                        "traits": self._learn_traits(form, min(_MOST_TRAITS, level // 2), party_types, auras),
                        "corruption": self._pick(range(min(2 * level, max_hp // 4) + 1)),
                    }
                )
            )
        return party

    def _learn_actions(self, form: MonsterRow, level: int, party_types: set[str]) -> tuple[Skill, ...]:
        """One at each odd level after the first. With no room left, the oldest is forgotten."""
        known = list(form.starting_actions[1:])
        for _ in range((level - 1) // 2):
            options = [
                row.name
                for row in self._content.actions.values()
                if row.name not in known and can_learn_action(form, row, party_types)
            ]
            known = [*known, self._pick(options)][-_MOST_ACTIONS:] if options else known
        return tuple(Skill(name=name) for name in (form.basic_action, *known))

    def _learn_traits(
        self, form: MonsterRow, count: int, party_types: set[str], auras: set[str]
    ) -> tuple[str, ...]:
        known = [form.signature_trait] if form.signature_trait else []
        for _ in range(count):
            options = [
                row
                for row in self._content.traits.values()
                if row.name not in (*known, *auras)
                and row.captured != "none"
                and _fits_types(form, row, party_types)
            ]
            if options:
                trait = self._pick(options)
                known.append(trait.name)
                auras.update([trait.name] if trait.aura else [])
        return tuple(known)

    def _pack(self, tier: int, level: int) -> list[Monster]:
        strength, ordinary = self._strength, [form for form in self._forms if not form.champion_tier]
        perks = Perks(damage=strength.damage[tier - 1], aether=strength.aether[tier - 1])
        pack = []
        for _ in range(2 if level == 1 else self._pick((2, 3, 3))):
            form = self._pick(ordinary)
            hp = formulas.enemy_hp(form, level, strength.hp_percent[tier - 1])
            pack.append(self._enemy(form, level, hp, perks, formulas.enemy_poise(form, level)))
        return pack

    def _champion(self, tier: int, level: int) -> Monster:
        strength = self._strength
        form = self._pick([form for form in self._content.monsters.values() if form.champion_tier == tier])
        hp = formulas.champion_hp(form, tier, level, strength.champion_hp_percent[tier - 1])
        perks = Perks(damage=strength.champion_damage[tier - 1], aether=strength.champion_aether)
        known = _CHAMPION_TRAITS.get(form.species)
        traits = (
            (form.signature_trait, *known) if known else self._learn_traits(form, 1, set(form.types), set())
        )
        return self._enemy(form, level, hp, perks, formulas.champion_poise(form, tier, level)).model_copy(
            update={"champion": True, "traits": traits}
        )

    def _enemy(
        self, form: MonsterRow, level: int, hp: int, perks: Perks, poise: tuple[PoiseBar, ...]
    ) -> Monster:
        enemy = _monster(form, level, hp, perks).model_copy(update={"poise": poise})
        if not form.enemy_actions:
            return enemy
        # A kit that was seen has its real figures, so the assumed damage would count twice.
        rows = (self._content.actions[name] for name in form.enemy_actions)
        skills = tuple(Skill(name=row.name, effects=row.enemy_effects or None) for row in rows)
        return enemy.model_copy(update={"skills": skills, "perks": perks.model_copy(update={"damage": 0})})

    def _artifacts(self, tier: int) -> tuple[Artifact, ...]:
        """Charges are refilled only at rest sites, so some are already spent."""
        names = [_FLASK]
        for _ in range(tier - 1):
            names.append(self._pick([name for name in self._content.artifacts if name not in names]))
        held = [
            Artifact(name=name, charges=self._pick(range(self._content.artifacts[name].charges + 1)))
            for name in names
        ]
        return (Artifact(name=CAPTURE, charges=self._pick((0, 0, 1))), *held)


def stage_of(index: int, stages: str = "runs") -> tuple[int, bool]:
    """The tier of a series' combat, counted from 0, and whether it is a champion's."""
    return _STAGES[stages][index % len(_STAGES[stages])]


def deal_run_combat(content: Content, seed: str, index: int) -> Combat:
    """A combat of whole runs played one after another, with every species at the usual strength."""
    return Dealer(content, seed, all_species(content), Strength()).combat(*stage_of(index))


def all_species(content: Content) -> list[str]:
    return sorted(set(map(species_name, content.monsters.values())))


def can_learn_action(form: MonsterRow, action: ActionRow, party_types: set[str]) -> bool:
    if action.kind == "attack" and form.signature_trait == "Exalted":
        return False
    # Wild covers every element, so a Wild monster shares one with every action.
    shares_element = "wild" in form.elements or bool(set(form.elements) & set(action.elements))
    return shares_element and _fits_types(form, action, party_types)


def _fits_types(form: MonsterRow, skill: ActionRow | TraitRow, party_types: set[str]) -> bool:
    shared = bool(set(skill.types) & set(form.types))
    return shared and (
        skill.pool == "regular" or (skill.pool == "maverick" and set(skill.types) <= party_types)
    )


def _monster(form: MonsterRow, level: int, hp: int, perks: Perks) -> Monster:
    return Monster(
        name=species_name(form),
        form=form.name,
        level=level,
        elements=form.elements,
        types=form.types,
        skills=tuple(Skill(name=name) for name in form.starting_actions),
        traits=(form.signature_trait,) if form.signature_trait else (),
        perks=perks,
        hp=hp,
        max_hp=hp,
    )


def _named_apart(enemies: list[Monster], allies: list[Monster]) -> tuple[Monster, ...]:
    names = [enemy.name for enemy in enemies]
    renamed = []
    for place, enemy in enumerate(enemies):
        name = f"Enemy {enemy.name}" if enemy.name in [ally.name for ally in allies] else enemy.name
        if names.count(enemy.name) > 1:
            name += f" {names[: place + 1].count(enemy.name)}"
        renamed.append(enemy.model_copy(update={"name": name}))
    return tuple(renamed)
