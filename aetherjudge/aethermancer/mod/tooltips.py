"""Reading the plain sentences of an English tooltip into the tables' effect notation."""

import re
from dataclasses import dataclass
from typing import get_args

from aetherjudge.aethermancer.combat.view import StatusName
from aetherjudge.aethermancer.mod.names import look_up

_WHO = {
    "target enemy": "target",
    "target ally": "target",
    "self": "self",
    "all enemies": "enemies",
    "all allies": "allies",
}
_ELEMENT = "(?:fire|earth|water|wind|wild)"
_ELEMENTS = f"(?P<elements>{_ELEMENT}(?:/{_ELEMENT})*)"
_FIGURE = r"(?:(?P<hits>\d{1,2}) ?[x×] ?)?(?P<amount>\d{1,4})"
_FOES = "(?P<who>target enemy|all enemies)"
_FRIENDS = "(?P<who>target ally|all allies|self)"
_FIGURES = {
    "dmg": re.compile(f"{_FIGURE} (?:{_ELEMENTS} )?damage against {_FOES}"),
    "heal": re.compile(f"heals {_FRIENDS} for {_FIGURE}"),
}
_APPLIES = re.compile(rf"applies (?:(?P<amount>\d{{1,3}}) )?(?P<status>[a-z ]+) to (?P<who>{'|'.join(_WHO)})")
_DENIES = re.compile(r"(?P<op>purge|steal)s (?P<amount>\d{1,2}) enemy aether")
_GENERATES = re.compile(f"generates {_ELEMENTS} aether")


@dataclass(frozen=True)
class HitsAndAmount:
    """So many hits, or heals, of one amount."""

    hits: int
    amount: int

    def __str__(self) -> str:
        return f"{self.hits} x {self.amount}"


@dataclass(frozen=True)
class TooltipEffects:
    effects: str | None
    unread: str
    """The tooltip from the first sentence that follows no formula."""


def status_named(name: str) -> StatusName | None:
    choices: tuple[StatusName, ...] = get_args(StatusName)
    return look_up(name.casefold().replace("temporary", "temp"), choices)


def figure(op: str, tooltip: str) -> HitsAndAmount | None:
    """The tooltip's first plain figure for `dmg` or `heal`."""
    for sentence in _sentences(tooltip):
        if match := _FIGURES[op].fullmatch(sentence.casefold()):
            return HitsAndAmount(int(match["hits"] or 1), int(match["amount"]))
    return None


def counted_steps(tooltip: str) -> list[str]:
    """Its plain sentences that apply stacks, purge or steal, in the tables' notation."""
    steps = (_step(sentence.casefold(), 0) for sentence in _sentences(tooltip))
    return [step for step in steps if step and step.startswith(("apply:", "purge:", "steal:"))]


def generated_elements(tooltip: str) -> set[str]:
    matches = (_GENERATES.fullmatch(sentence.casefold()) for sentence in _sentences(tooltip))
    return {element for match in matches if match for element in match["elements"].split("/")}


def read(tooltip: str, damage_bonus: int = 0) -> TooltipEffects:
    """Stop at the first sentence that is not understood, since those after it may depend on it."""
    sentences = _sentences(tooltip)
    steps: list[str] = []
    for sentence in sentences:
        if (step := _step(sentence.casefold(), damage_bonus)) is None:
            break
        steps.append(step)
    # Outside the tables, `target` is an enemy if the action attacks, and otherwise an ally.
    other_side = "target ally" if any(step.startswith("dmg:") for step in steps) else "target enemy"
    if other_side in " ".join(sentences[: len(steps)]).casefold():
        steps = []
    return TooltipEffects(";".join(steps) or None, ". ".join(sentences[len(steps) :]))


def _sentences(tooltip: str) -> list[str]:
    plain = " ".join(re.sub("[{}]", "", tooltip).split())
    return [sentence for sentence in re.split(r"\.(?: |$)", plain) if sentence]


def _step(sentence: str, damage_bonus: int) -> str | None:
    if match := _FIGURES["dmg"].fullmatch(sentence):
        amount = max(int(match["amount"]) - damage_bonus, 1)
        elements = ":" + match["elements"].replace("/", "|") if match["elements"] else ""
        return f"dmg:{int(match['hits'] or 1)}:{amount}:{_WHO[match['who']]}{elements}"
    if match := _FIGURES["heal"].fullmatch(sentence):
        return f"heal:{int(match['hits'] or 1)}:{int(match['amount'])}:{_WHO[match['who']]}"
    if (match := _APPLIES.fullmatch(sentence)) and (status := status_named(match["status"])):
        return f"apply:{status}:{int(match['amount'] or 1)}:{_WHO[match['who']]}"
    if match := _DENIES.fullmatch(sentence):
        return f"{match['op']}:{int(match['amount'])}"
    if match := _GENERATES.fullmatch(sentence):
        return ";".join(f"gen:{element}:1:self" for element in match["elements"].split("/"))
    return None
