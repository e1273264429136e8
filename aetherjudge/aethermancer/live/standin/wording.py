"""Write tooltips in the game's usual phrasing, from the tables' effect notation."""

import re
from collections.abc import Sequence

from aetherjudge.aethermancer.combat.rows import ActionRow, ArtifactRow
from aetherjudge.aethermancer.mod import tooltips
from aetherjudge.aethermancer.mod.abilities import Bonuses

_FIGURE = re.compile(r"(dmg|heal):(\d+):(\d+):(\w+)(?::([a-z|]+))?")
_APPLIES = re.compile(r"apply:(\w+):(\d+):(\w+)")
_DENIES = re.compile(r"(purge|steal):(\d+)")
_GENERATES = re.compile(r"gen:(own|fire|earth|water|wind|wild):1:self")
_FURTHER = "Has [further effects]."


def tooltip(
    effects: str, row: ActionRow | ArtifactRow, bonus: Bonuses, own_elements: Sequence[str] = ()
) -> str:
    """Raw, with markup. As the game's seem to, its figures include the owner's fixed bonuses."""
    target = "target ally" if row.target == "ally" else "target enemy"
    whom = {"target": target, "self": "self", "enemies": "all enemies", "allies": "all allies"}
    elements = row.elements if isinstance(row, ActionRow) else ()
    steps = effects.split(";")
    sentences = []
    for place, step in enumerate(steps):
        if (match := _FIGURE.fullmatch(step)) and match[4] in whom:
            op, amount = match[1], int(match[3]) + bonus.fixed.get(match[1], 0)
            figure = f"{_marked(match[2])} x {_marked(amount)}"
            if op == "dmg":
                kind = _elements(match[5].split("|") if match[5] else elements)
                words = " ".join(filter(None, (figure, kind, "damage against", whom[match[4]])))
            else:
                words = f"Heals {whom[match[4]]} for {_marked(amount) if match[2] == '1' else figure}"
            again = any(earlier.startswith(f"{op}:") for earlier in steps[:place])
            sentences.append(f"Then: {words}." if again else f"{words}.")
        elif (match := _APPLIES.fullmatch(step)) and match[3] in whom:
            stacks = "" if match[2] == "1" else f"{_marked(match[2])} "
            status = match[1].replace("temp_", "temporary ").title()
            sentences.append(f"Applies {stacks}{{{status}}} to {whom[match[3]]}.")
        elif match := _DENIES.fullmatch(step):
            sentences.append(f"{{{match[1].title()}s}} {_marked(match[2])} enemy Aether.")
        elif (match := _GENERATES.fullmatch(step)) and (own_elements or match[1] != "own"):
            sentences.append(
                f"Generates {_elements(own_elements if match[1] == 'own' else [match[1]])} Aether."
            )
        else:
            sentences.append(_FURTHER)
    known = [sentence for sentence in sentences if sentence != _FURTHER]
    return "\n".join(known + [_FURTHER] * (known != sentences))


def cleaned(raw: str) -> str:
    """As `/state` gives it."""
    return re.sub(r"<[^<>]*>|[\[\]]", "", raw).replace("\n", " ")


def with_more_damage(effects: str, more: int) -> str | None:
    """The effects with a stronger first attack, or None if a tooltip could not show that."""
    steps = effects.split(";")
    for place, step in enumerate(steps):
        if step.startswith("dmg:"):
            if not ((match := _FIGURE.fullmatch(step)) and match[4] in ("target", "enemies")):
                return None
            steps[place] = f"{step[: match.start(3)]}{int(match[3]) + more}{step[match.end(3) :]}"
            return ";".join(steps)
    return None


def damage(raw: str) -> dict[str, int]:
    """A tooltip's first damage figure, as `/combat/enemy-actions` gives it."""
    figure = tooltips.figure("dmg", cleaned(raw)) or tooltips.HitsAndAmount(0, 0)
    return {
        "damagePerHit": figure.amount,
        "hitCount": figure.hits,
        "totalDamage": figure.hits * figure.amount,
    }


def _marked(value: object) -> str:
    return f"<color=#ffaa00ff>{value}</color>"


def _elements(names: Sequence[str]) -> str:
    return "/".join(_marked(name.title()) for name in names)
