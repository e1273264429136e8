"""Report which rows of the content tables are modelled fully, partly or not at all."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from aetherjudge.aethermancer.combat.content import Content, load_content
from aetherjudge.aethermancer.combat.rows import Coverage, MonsterRow
from aetherjudge.aethermancer.combat.view import Perks

UNMODELLED = ("equipment", "boons", "other perks")

_SPECIALS = {
    "special:wish": "One of the four Wishes is drawn; the game offers a choice of three.",
    "special:tome": "Its pool of actions is not known, so it has no effect.",
}
_FIGURES = {"own_hp": "HP as an ally", "enemy_hp": "HP as an enemy", "poise": "Poise", "speed": "Speed"}


@dataclass(frozen=True)
class TableCoverage:
    full: tuple[str, ...]
    partial: Mapping[str, str]
    """Each name, with what is known of its gap."""
    none: Mapping[str, str]
    notes: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    """The rows that a user's table adds."""
    changed: tuple[str, ...] = ()
    """The shipped rows that a user's table alters."""


def coverage(content: Content) -> dict[str, TableCoverage]:
    """By table. `full` means that every clause is encoded, not that it was checked against the game."""
    shipped = load_content()

    def table(name: str, *notes: str) -> TableCoverage:
        rows, ours = getattr(content, name), getattr(shipped, name)
        extents = {key: _extent(row, content) for key, row in rows.items()}
        return TableCoverage(
            full=tuple(key for key, (extent, _) in extents.items() if extent == "full"),
            partial={key: gap for key, (extent, gap) in extents.items() if extent == "partial"},
            none={key: gap for key, (extent, gap) in extents.items() if extent == "none"},
            notes=notes,
            added=tuple(key for key in rows if key not in ours),
            changed=tuple(key for key in rows if key in ours and rows[key] != ours[key]),
        )

    doubted = [name for name, row in content.actions.items() if row.doubt]
    readings = [f"{len(doubted)} can be read in two ways, and one was chosen: {', '.join(doubted)}."]
    return {
        "actions": table("actions", *(readings if doubted else ())),
        "traits": table("traits", "The timing of events is assumed."),
        "minions": table("minions", "When they act, and how many a monster hosts, are assumed."),
        "artifacts": table("artifacts"),
        "reset_actions": table("reset_actions"),
        "monsters": table("monsters", *_monster_notes(list(content.monsters.values()))),
        "perks": TableCoverage(tuple(Perks.model_fields), {}, {}, (f"{', '.join(Perks.model_fields)}.",)),
    }


def _extent(row: Any, content: Content) -> tuple[Coverage, str]:
    if not isinstance(row, MonsterRow):
        gap = getattr(row, "rule_text", "") or _SPECIALS.get(getattr(row, "effects", ""), "")
        return getattr(row, "captured", "full"), gap
    gaps = [f"guessed {', '.join(guesses)}"] if (guesses := _guesses(row)) else []
    if row.signature_trait and content.traits[row.signature_trait].captured != "full":
        gaps.append(f"its trait {row.signature_trait} is not fully modelled")
    return "partial" if gaps else "full", "; ".join(gaps)


def _guesses(form: MonsterRow) -> list[str]:
    slots = ((form.action_1, form.action_1_evidence), (form.action_2, form.action_2_evidence))
    return [action for action, evidence in slots if evidence.lower() == "guess"]


def _monster_notes(forms: list[MonsterRow]) -> Iterable[str]:
    yield f"{sum(len(_guesses(form)) for form in forms)} of {2 * len(forms)} starting actions are guesses."
    missing = {
        label: sum(not (getattr(form, name) or getattr(form, f"{name}_at", "")) for form in forms)
        for name, label in _FIGURES.items()
    }
    if any(missing.values()):
        counts = ", ".join(f"{label} of {count} forms" for label, count in missing.items() if count)
        yield f"Stand-in formulas give the {counts}."
