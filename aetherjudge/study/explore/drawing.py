"""How the library's own objects draw themselves in a notebook. `aetherjudge/__init__.py` lists the types."""

import functools
from typing import Any

from aetherjudge.bench.collect import BenchResult
from aetherjudge.bench.results import Summary
from aetherjudge.core.protocol import Ranking
from aetherjudge.judge.evidence import Terms
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report.finding import bench_finding, means_table
from aetherjudge.report.markup import (
    PARTS,
    Html,
    caveat,
    count,
    folded,
    gate_table,
    prose,
    ruling,
    stack,
    styled,
    table,
)
from aetherjudge.study.explore.pairs import Pairs, pair_label
from aetherjudge.study.paired.tables import summaries

_PAIRS_SHOWN = 10


def as_html(thing: object) -> str | None:
    """A drawing with its style sheet. None for what has no drawing, which a notebook then shows as text.

    Args:
        thing: What a cell gave.
    """
    drawn = draw(thing)
    return None if drawn is None else str(styled(drawn))


@functools.singledispatch
def draw(thing: object) -> Html | None:
    """A drawing, or None. A game registers those of its own types.

    Args:
        thing: What to draw.
    """
    return None


@draw.register(Ranking)
def _ranking(ranking: Ranking[Any]) -> Html:
    rows = (
        (rank, ", ".join(map(str, each.plan)), f"{each.score:.1f}", f"{each.leaf_score:.1f}")
        for rank, each in enumerate(ranking.plans, 1)
    )
    return table(("Plan", "Moves", "Score", "At horizon"), rows, labels=2)


@draw.register
def _summary(summary: Summary) -> Html:
    means = table(("Measure", "Baseline → candidate", "Difference"), means_table(summary, Terms()))
    return stack(summaries({"All pairs": summary}), means)


@draw.register
def _bench(result: BenchResult) -> Html:
    plan = result.plan
    opening = PARTS.lead(bench_finding(result, plan.candidate.key, plan.baseline.key))
    return stack(opening, _summary(result.summary))


@draw.register
def _pairs(pairs: Pairs) -> Html:
    rows = ([pair_label(pair)] for pair in pairs.frame.head(_PAIRS_SHOWN).iter_rows(named=True))
    heading = prose(f"{pairs.title}: {count(pairs.frame.height, 'pair')}, beginning with these.")
    return stack(heading, caveat(pairs.caveat) if pairs.caveat else Html(), table((), rows))


@draw.register
def _judgement(judgement: Judgement) -> Html:
    gates = folded("Gates", gate_table(judgement.gates)) if judgement.gates else Html()
    return stack(ruling(judgement), gates)
