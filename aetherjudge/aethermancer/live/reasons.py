"""Why one plan stands above another, in a player's words.

An engine gives an order and no reasons. So a reason tells how two forecasts differ, on both sides, and says
so when they do not bear the order out.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from aetherjudge.aethermancer.combat.codes import status
from aetherjudge.aethermancer.combat.state import ENEMY, FIRST_ENEMY, PLAYER, STEADY
from aetherjudge.aethermancer.live.forecast import Forecast, plural, standing

_MOST_TOLD = 2
_STATUSES = ["Temporary Power" if name == "temp_power" else name.title() for name in status.CODES]


class _Difference(NamedTuple):
    lead: int
    """Above 0 if it favours the plan that is spoken of."""
    verb: str
    rest: str = ""


def why_each_leads(forecasts: Sequence[Forecast]) -> list[str | None]:
    """For each plan, best first, how it compares with the next. The last has none."""
    pairs = enumerate(pairwise(forecasts), 2)
    return [*(_why_it_leads(ours, theirs, f"plan {number}") for number, (ours, theirs) in pairs), None]


def why_it_loses(other: Forecast, best: Forecast) -> str:
    """Where a runner-up falls short of the best plan."""
    if not (other.cost.whole_turn and best.cost.whole_turn):
        return "one of the two stops before the enemies' reply, so they cannot be compared"
    worse = _compared(other, best)[1]
    return f"it {worse}" if worse else "it is no worse in this forecast"


def _why_it_leads(ours: Forecast, theirs: Forecast, other: str) -> str:
    if not (ours.cost.whole_turn and theirs.cost.whole_turn):
        return f"Not comparable with {other}: one of the two stops before the enemies' reply."
    better, worse = _compared(ours, theirs)
    alike = _alike(ours.score, theirs.score)
    rating = " The engine scores them alike." if alike else ""
    if better and worse:
        verdict = rating or " The engine prefers this one."
        return f"A trade against {other}: it {better}; but it {worse}.{verdict}"
    if better:
        return f"Beats {other}: it {better}.{rating}"
    later = "" if ours.outcome else ", such as later rounds"
    unseen = f" The engine ranks it higher for something that is not counted here{later}."
    if worse:
        return f"Behind {other} in this forecast: it {worse}.{rating or unseen}"
    same = (
        "both end the fight at the same lasting cost" if ours.outcome else "the cost and totals are the same"
    )
    if alike:
        return f"As good as {other} in this forecast: {same}.{rating}"
    return f"Level with {other} in this forecast: {same}.{unseen}"


def _alike(ours: float | None, theirs: float | None) -> bool:
    """Equal to a tenth of a point, and to a thousandth part: an engine's scores may be probabilities."""
    if ours is None or theirs is None:
        return False
    return abs(ours - theirs) <= min(0.05, abs(ours) / 1000)


def _compared(ours: Forecast, theirs: Forecast) -> tuple[str, str]:
    """What the first plan does better, and what worse. What outlasts the fight is never left out."""
    lasting = list(_lasting(ours, theirs))
    passing = [] if ours.outcome or theirs.outcome else list(_passing(ours, theirs))

    def told(sign: int) -> str:
        first, rest = ([each for each in kind if each.lead * sign > 0] for kind in (lasting, passing))
        chosen = groupby(first + rest[: max(0, _MOST_TOLD - len(first))], lambda each: each.verb)
        return _listed([f"{verb} {_listed([each.rest for each in run])}".strip() for verb, run in chosen])

    return told(1), told(-1)


def _either(lead: int, better: str, worse: str) -> _Difference:
    return _Difference(lead, better if lead > 0 else worse)


def _amount(gap: int, good: int, verb: str, noun: str, *, counted: bool = False) -> _Difference:
    """`gap` is our figure less theirs, and `good` is 1 if more of it helps the player, or else -1."""
    less, noun = ("fewer", plural(noun, gap)) if counted else ("less", noun)
    return _Difference(gap * good, verb, f"{abs(gap)} {'more' if gap > 0 else less} {noun}")


def _listed(words: list[str]) -> str:
    joint = ", and " if any(" and " in each for each in words) else " and "
    return joint.join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _lasting(ours: Forecast, theirs: Forecast) -> Iterator[_Difference]:
    won, lost, cut = (
        (ours.outcome == outcome) - (theirs.outcome == outcome)
        for outcome in ("victory", "defeat", "timeout")
    )
    yield _either(won, "wins the fight this round", "does not end the fight this round")
    yield _either(-lost, "avoids defeat this round", "loses the fight")
    yield _either(0 if won or lost else -cut, "stays within the round cap", "reaches the round cap")
    names, a, b = ours.end.linked.names, ours.cost, theirs.cost
    for name in names[:FIRST_ENEMY]:
        yield _either((name in b.deaths) - (name in a.deaths), f"keeps {name} alive", f"lets {name} die")
    yield _amount(a.corruption - b.corruption, -1, "leaves you with", "Corruption")
    yield _amount(a.charges - b.charges, -1, "spends", "charge", counted=True)
    caught = ours.end.record["units"]["captured"] - theirs.end.record["units"]["captured"]
    for name, lead in zip(names, caught.tolist(), strict=False):
        yield _either(lead, f"captures {name}", f"does not capture {name}")


def _passing(ours: Forecast, theirs: Forecast) -> Iterator[_Difference]:
    """What matters only while the fight goes on, weightiest first."""
    names, here, there = ours.end.linked.names, standing(ours.end), standing(theirs.end)
    a, b = ours.end.record["units"], theirs.end.record["units"]
    for slot in sorted(here ^ there):
        if slot >= FIRST_ENEMY and not (a["captured"][slot] or b["captured"][slot]):
            yield _either(1 if slot in there else -1, f"kills {names[slot]}", f"leaves {names[slot]} alive")
    yield _amount(theirs.cost.hp - ours.cost.hp, 1, "leaves you with", "HP")

    # All but HP is counted on those who stand in both, or a kill would seem to waste the victim's debuffs.
    allies = [slot for slot in sorted(here & there) if slot < FIRST_ENEMY]
    enemies = [slot for slot in sorted(here & there) if slot >= FIRST_ENEMY]

    def gap(field: str, slots: list[int], *index: int) -> int:
        return int(a[field][(slots, *index)].sum()) - int(b[field][(slots, *index)].sum())

    for slot in enemies:
        lead = int(a["stagger"][slot] != STEADY) - int(b["stagger"][slot] != STEADY)
        yield _either(lead, f"leaves {names[slot]} staggered", f"does not leave {names[slot]} staggered")
    left = [
        sum(int(u["hp"][slot]) for slot in up if slot >= FIRST_ENEMY) for u, up in ((a, here), (b, there))
    ]
    yield _amount(left[0] - left[1], -1, "leaves the enemies with", "HP")
    sides = ("you", allies, PLAYER, 1), ("the enemies", enemies, ENEMY, -1)
    for who, slots, side, good in sides:
        stock = [int(each.end.record["pools"][side].sum()) for each in (ours, theirs)]
        yield _amount(gap("shield", slots), good, f"leaves {who} with", "Shield")
        yield _amount(gap("minion_count", slots), good, f"leaves {who} with", "minion", counted=True)
        for which, name in enumerate(_STATUSES):
            helps = good if which < status.FIRST_DEBUFF else -good
            yield _amount(gap("stacks", slots, which), helps, f"leaves {who} with", name)
        yield _amount(stock[0] - stock[1], good, f"leaves {who} with", "Aether")
    yield _amount(gap("poise", enemies), -1, "leaves the enemies with", "Poise")
