"""Read one side's monsters from a state, and guess their forms, for which the mod has no flag."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, get_args

from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.view import Element, Intent, Monster, Skill, StatusName
from aetherjudge.aethermancer.mod import abilities, tooltips, wire
from aetherjudge.aethermancer.mod.abilities import Notes
from aetherjudge.aethermancer.mod.names import SHIFTED_MARK, look_up, meant_by, species_of

BASIC_ATTACK = "Basic Attack"
BASIC_ACTIONS = (BASIC_ATTACK, "Basic Heal")
MOST_SKILLS = 8
CHAMPION_HP = 150
"""Far above any ordinary enemy that has been seen, and far below any champion."""

_ELEMENTS: tuple[Element, ...] = get_args(Element)
_ANY_ELEMENT = ("any", "a", "wild", "neutral")


class SideReader:
    def __init__(
        self, shown: dict[str, wire.Monster], content: Content, notes: Notes, *, enemy: bool
    ) -> None:
        self._shown = shown
        self._content = content
        self._notes = notes
        self._enemy = enemy
        self._forms = {name: self._form(name) for name in shown}
        self._traits = {name: self._trait_names(name) for name in shown}

    def monster(self, name: str) -> Monster:
        """All but an enemy's intent, which may name any monster of the combat."""
        shown, form = self._shown[name], self._forms[name]
        row = self._content.monsters.get(form)
        statuses = self._statuses(name)
        if shown.is_dead and shown.hp > 0:
            self._notes.assumed.append(f"{name} is dead, as IsDead says, though it shows {shown.hp} HP.")
        self._notes.unmodelled += [
            f"{name}: unknown field {key!r}; ignored" for key in shown.model_extra or ()
        ]
        fields: dict[str, Any] = {
            "name": name,
            "form": form,
            "elements": self._elements(name),
            "types": [each.casefold() for each in shown.types] or (row.types if row else ()),
            "skills": self._skills(name, statuses),
            "traits": self._traits[name],
            "hp": shown.hp if shown.alive else 0,
            "max_hp": shown.max_hp,
            "shield": shown.shield,
            "corruption": shown.corruption,
            "statuses": statuses,
            "turns_left": int(shown.alive),
        }
        return Monster.model_validate(fields | (self._enemy_fields(name) if self._enemy else {}))

    def _form(self, name: str) -> str:
        shown = self._shown[name]
        candidates = likeliest_forms(shown, self._content)
        if not candidates:
            species = species_of(name)
            self._notes.unmodelled.append(f"{name}: unknown species {species!r}; played from the state alone")
            return species
        if len(candidates) > 1 and shown.alive:
            self._notes.assumed.append(f"{name} is in its normal form; nothing shows whether it is shifted.")
        return candidates[0]

    def _elements(self, name: str) -> tuple[str, ...]:
        shown, row = self._shown[name], self._content.monsters.get(self._forms[name])
        for element in shown.elements:
            if element.casefold() not in _ELEMENTS:
                self._notes.unmodelled.append(f"{name}: unknown element {element!r}; ignored")
        stated = stated_elements(shown)
        if row and stated in (set(), set(row.elements)):
            return tuple(row.elements)
        return tuple(element for element in _ELEMENTS if element in stated)

    def _trait_names(self, name: str) -> list[str]:
        shown, row = self._shown[name], self._content.monsters.get(self._forms[name])
        if shown.traits is None:
            if row:
                self._notes.assumed.append(f"{name} lists no traits, so it has its signature trait.")
            return [row.signature_trait] if row else []
        names = []
        for trait in shown.traits:
            known = look_up(trait.name, self._content.traits)
            if row and known == row.signature_trait.removesuffix(SHIFTED_MARK):
                known = row.signature_trait
            if known is None:
                self._notes.unmodelled.append(f"{name}: unknown trait {trait.name!r}; it has no effect")
            names.append(known or trait.name)
        return list(dict.fromkeys(names))

    def _statuses(self, name: str) -> dict[StatusName, int]:
        stacks: Counter[StatusName] = Counter()
        for status in self._shown[name].buffs + self._shown[name].debuffs:
            if known := tooltips.status_named(status.name):
                stacks[known] += status.stacks
            else:
                self._notes.unmodelled.append(f"{name}: unknown status {status.name!r}; it has no effect")
        return dict(stacks)

    def _skills(self, name: str, statuses: dict[StatusName, int]) -> list[Skill]:
        shown, row = self._shown[name], self._content.monsters.get(self._forms[name])
        basic = row.basic_action if row else BASIC_ATTACK
        team = [trait for each, traits in self._traits.items() if self._shown[each].alive for trait in traits]
        bonus = abilities.bonuses(statuses, self._traits[name], team, self._content)
        skills = [
            abilities.read_skill(each, name, bonus, self._content, self._notes) for each in shown.skills or ()
        ]
        if not skills:
            skills = [Skill(name=each) for each in ((basic, row.action_1, row.action_2) if row else (basic,))]
            if not self._enemy:
                self._notes.assumed.append(
                    f"{name} lists no skills, so it has its species' starting actions."
                )
        elif not any(skill.name in BASIC_ACTIONS for skill in skills):
            self._notes.assumed.append(f"{name} lists no basic action, so it is given {basic}.")
            skills.append(Skill(name=basic))
        if self._enemy and shown.intended_action:
            intended = self._intended_skill(name, shown.intended_action.skill, skills)
            skills += [intended] if intended else []
        kept: dict[str, Skill] = {}
        for skill in sorted(skills, key=lambda skill: skill.name not in BASIC_ACTIONS):
            if skill.name in kept or len(kept) == MOST_SKILLS:
                why = "a second copy of" if skill.name in kept else f"no room, past {MOST_SKILLS} skills, for"
                self._notes.unmodelled.append(f"{name}: {why} {skill.name!r}; never played")
            else:
                kept[skill.name] = skill
        return list(kept.values())

    def _intended_skill(self, name: str, action: str, skills: Sequence[Skill]) -> Skill | None:
        if look_up(action, [skill.name for skill in skills]):
            return None
        known = look_up(action, self._content.actions)
        if known is None:
            self._notes.unmodelled.append(
                f"{name}: unknown action {action!r}, which it intends; forecast as its basic action"
            )
        return Skill(name=known or action)

    def _enemy_fields(self, name: str) -> dict[str, Any]:
        shown, row = self._shown[name], self._content.monsters.get(self._forms[name])
        bars = [
            {"element": self._poise_element(name, bar.element), "current": bar.current, "max": bar.max}
            for bar in shown.poise or ()
            if bar.max
        ]
        champion = bool(row and row.champion_tier) and shown.max_hp >= CHAMPION_HP
        if champion and shown.alive:
            unseen = "" if shown.skills else "; its second turn is unseen, and forecast as basic"
            self._notes.assumed.append(f"{name} is a champion{unseen}.")
        staggered = bool(shown.staggered) and shown.alive
        return {
            "poise": bars,
            "champion": champion,
            "turns_left": 1 + champion if shown.alive else 0,
            "stagger": "loses_turn" if staggered else "none",
            "was_staggered": staggered,
        }

    def _poise_element(self, name: str, element: str) -> str:
        if spelling := look_up(element, _ANY_ELEMENT):
            if spelling != "any":
                self._notes.assumed.append(f"Any element breaks {name}'s {element} Poise.")
        elif known := look_up(element, _ELEMENTS):
            return known
        else:
            self._notes.unmodelled.append(f"{name}: unknown element {element!r} of its Poise; any breaks it")
        return "any"


def read_intent(
    enemy: Monster,
    shown: wire.Intent,
    allies: Sequence[Monster],
    enemies: Sequence[Monster],
    content: Content,
    notes: Notes,
) -> Intent:
    """The mod names a target without its number or its side, so the action has to tell which is meant."""
    action = look_up(shown.skill, [skill.name for skill in enemy.skills]) or shown.skill
    aim = content.actions[action].target if action in content.actions else "either"
    sides = {"enemy": [allies], "ally": [enemies], "either": [allies, enemies]}.get(aim, [])
    meant = [each.name for side in sides for each in meant_by(shown.target, side) if each.hp]
    if len(meant) > 1:
        notes.assumed.append(f"{enemy.name} aims at {meant[0]}; the state says only {shown.target!r}.")
    elif not meant and aim in ("enemy", "ally"):
        notes.assumed.append(
            f"{enemy.name} picks a target for {action}; {shown.target!r} names none it can have."
        )
    return Intent(action=action, target=meant[0] if meant else None)


# Words that a trait's rules and its tooltip both use.
_TELLING = {*get_args(StatusName), *get_args(Element), "aging", "heal", "steal", "crit"}


def likeliest_forms(monster: wire.Monster, content: Content) -> list[str]:
    """The rows of the monster table that fit best, the normal form first. Empty for an unknown species."""
    # A generated combat tells an enemy from an ally of its species by this word.
    name = look_up(species_of(monster.name).removeprefix("Enemy "), content.monsters)
    if name is None or name.endswith(SHIFTED_MARK):
        return [name] if name else []
    forms = [form for form, row in content.monsters.items() if row.species == content.monsters[name].species]
    fits = {form: _fit(monster, form, content) for form in forms}
    return [form for form in forms if fits[form] == max(fits.values())]


def stated_elements(monster: wire.Monster) -> set[str]:
    """The older dialects list none, but an ally's basic action generates its own."""
    if monster.elements:
        return {element.casefold() for element in monster.elements}
    basics = [skill for skill in monster.skills or () if skill.name.casefold().startswith("basic ")]
    return tooltips.generated_elements(basics[0].description) if basics else set()


def _fit(monster: wire.Monster, form: str, content: Content) -> tuple[int, int]:
    """Elements and Types decide; the signature trait's text breaks a tie."""
    row = content.monsters[form]
    types = {each.casefold() for each in monster.types}
    listed = (stated_elements(monster) == set(row.elements)) + (types == set(row.types))
    signature = [row.signature_trait.removesuffix(SHIFTED_MARK)]
    text = " ".join(trait.description for trait in monster.traits or () if look_up(trait.name, signature))
    if not text or row.signature_trait not in content.traits:
        return listed, 0
    return listed, -len(_telling_words(text) ^ _telling_words(content.traits[row.signature_trait].rules))


def _telling_words(text: str) -> set[str]:
    words = re.findall("[a-z]+", text.casefold())
    return {telling for telling in _TELLING if telling in words or f"{telling}s" in words}
