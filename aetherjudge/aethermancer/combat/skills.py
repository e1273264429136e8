"""A skill in one combat: its row in the tables, with any cost or effects that the state overrides."""

from dataclasses import dataclass, replace

from aetherjudge.aethermancer.combat import setup
from aetherjudge.aethermancer.combat.codes import op, status, term, who
from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.notation.effects import parse_effects
from aetherjudge.aethermancer.combat.notation.syntax import (
    Effects,
    Expression,
    NotationError,
    Op,
    first_attack,
)
from aetherjudge.aethermancer.combat.view import CAPTURE, Artifact, Skill
from aetherjudge.io.errors import InputError

_KINDS = {"attack": setup.ATTACK, "support": setup.SUPPORT, "dedicated_support": setup.DEDICATED_SUPPORT}
_TARGETS = {"enemy": setup.ONE_ENEMY, "ally": setup.ONE_ALLY}
_PURPOSES = {
    op.SUMMON: setup.SUMMON,
    op.HEAL: setup.SUSTAIN,
    op.SHIELD: setup.SUSTAIN,
    op.PURGE: setup.POISE,
    op.STEAL: setup.POISE,
    op.BREAK: setup.POISE,
}
_SCRIPT_BELOW_PERCENT = {op.HEAL: 50, op.SHIELD: 75}


@dataclass(frozen=True)
class ResolvedSkill:
    """With no effects, it is unknown to the tables and cannot be played."""

    name: str
    effects: Effects = ()
    cost: tuple[tuple[str, int], ...] = ()
    elements: tuple[str, ...] = ()
    kind: int = setup.DEDICATED_SUPPORT
    free: bool = False
    aims_at: int = setup.NO_TARGET

    @property
    def price(self) -> int:
        return sum(units for _, units in self.cost)

    @property
    def purpose(self) -> int:
        if not self.price:
            return setup.OTHER
        if self.kind == setup.ATTACK:
            return setup.DAMAGE
        return self._by_first_op(_PURPOSES, setup.PREPARE)

    @property
    def script_below_percent(self) -> int:
        return 0 if self.kind == setup.ATTACK else self._by_first_op(_SCRIPT_BELOW_PERCENT, 0)

    def forecast(self) -> tuple[int, int, bool]:
        """Hits and damage with every variable at 0, and whether it strikes all enemies."""
        attack = first_attack(self.effects)
        if attack is None or attack.who is None:
            return (0, 0, False)
        area = attack.who.group >= who.ALLIES and attack.who.pick == who.EVERY
        return (constant_part(attack.times), constant_part(attack.amount), area)

    def _by_first_op(self, table: dict[int, int], otherwise: int) -> int:
        codes = (item.code for step in self.effects if step.guard != op.RETALIATE for item in step.ops)
        return next((table[code] for code in codes if code in table), otherwise)


def resolve_skill(skill: Skill, content: Content) -> ResolvedSkill:
    row = content.actions.get(skill.name)
    cost = tuple(sorted((skill.cost if skill.cost is not None else row.cost if row else {}).items()))
    if row is None:
        return replace(
            _unlisted(skill.name, skill.effects), cost=cost, elements=tuple(kind for kind, _ in cost)
        )
    effects = _parsed(skill.name, skill.effects or row.effects)
    aims_at = _TARGETS.get(row.target, setup.NO_TARGET)
    return ResolvedSkill(skill.name, effects, cost, row.elements, _KINDS[row.kind], row.free, aims_at)


def resolve_artifact(artifact: Artifact, content: Content) -> ResolvedSkill:
    if artifact.name == CAPTURE:
        return ResolvedSkill(CAPTURE, parse_effects("capture:target"), aims_at=setup.ONE_ENEMY)
    row = content.artifacts.get(artifact.name)
    if row is None:
        return _unlisted(artifact.name, artifact.effects)
    effects = _parsed(artifact.name, artifact.effects or row.effects)
    return ResolvedSkill(artifact.name, effects, aims_at=_TARGETS.get(row.target, setup.NO_TARGET))


def _unlisted(name: str, text: str | None) -> ResolvedSkill:
    """Its kind and target are read off its effects."""
    if text is None:
        return ResolvedSkill(name)
    effects = _parsed(name, text)
    on_target = [item for step in effects for item in step.ops if item.who and item.who.group == who.TARGET]
    attacks = first_attack(effects) is not None
    hostile = attacks or any(map(_harms, on_target))
    aims_at = setup.NO_TARGET if not on_target else setup.ONE_ENEMY if hostile else setup.ONE_ALLY
    return ResolvedSkill(
        name, effects, kind=setup.ATTACK if attacks else setup.DEDICATED_SUPPORT, aims_at=aims_at
    )


def _harms(item: Op) -> bool:
    if item.code in (op.APPLY, op.TRIGGER):
        return status.FIRST_DEBUFF <= item.subject <= status.AFFLICTION
    return item.code in (op.HIT, op.SPLASH, op.BREAK, op.DEEPEN, op.CAPTURE)


def _parsed(name: str, text: str) -> Effects:
    try:
        return parse_effects(text)
    except NotationError as error:
        raise InputError(f"the effects of {name}: {error}") from error


def constant_part(expression: Expression) -> int:
    """The number that a sum begins with, as in `9+4*taken`; otherwise 1."""
    head = expression[0]
    leads = head.code == term.CONSTANT and (len(expression) == 1 or expression[-1].code == term.ADD)
    return head.argument if leads and isinstance(head.argument, int) else 1
