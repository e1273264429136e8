"""Telling a species' normal form from its shifted one. The mod has no flag for it."""

import re
from typing import get_args

from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.view import Element, StatusName
from aetherjudge.aethermancer.mod import tooltips, wire
from aetherjudge.aethermancer.mod.names import SHIFTED_MARK, look_up, species_of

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
