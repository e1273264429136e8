"""How the library's own objects draw themselves in a notebook. `aetherjudge/__init__.py` lists the types."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from aetherjudge.bench.collect import BenchResult
from aetherjudge.bench.plan import SIDES
from aetherjudge.bench.replay import replay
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
from aetherjudge.study.explore.pairs import Pairs, failure_of, pair_label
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
    return stack(heading, *map(caveat, pairs.caveats), table((), rows))


def ruling_view(
    pair: Mapping[str, Any],
    names: Sequence[str],
    steps: Sequence[str],
    figures: Sequence[Sequence[str]],
) -> Html:
    """Who won a pair and on which figure, and both endings at every step of the comparison.

    Args:
        pair: A row of a bench's frame.
        names: The baseline's and the candidate's.
        steps: The game's `chain_steps`.
        figures: For each of the two, its figure at each step.
    """
    step, won = pair["decided_by"], int(pair["raw"] > 0)
    if step == "failure":
        return PARTS.lead(f"{names[won]} wins the pair, since {names[1 - won]} failed.")
    titles = [each.replace("_", " ").replace(" hp", " HP") for each in steps]
    rows = [[name, *row] for name, row in zip(names, figures, strict=True)]
    said = "A tie: the endings are equal at every step."
    if step:
        at = steps.index(step)
        said = f"{names[won]} wins on {titles[at]}: {figures[won][at]} against {figures[1 - won][at]}."
        said += "" if pair["strict"] else " That is the last step, so under STRICT it is a tie."
        for row in rows:
            row[at + 1] = Html("<mark>{}</mark>").format(row[at + 1])
    return stack(PARTS.lead(said), table(("Compared in this order", *titles), rows))


def pair_view(pairs: Pairs, pair: Mapping[str, Any]) -> Html:
    """One pair of any game, in words: what decided it, and each engine's moves and last state.

    Args:
        pairs: The bench.
        pair: A row of its frame.
    """
    game, names = pairs.bench.game, [pairs.name(side) for side in SIDES]
    figures = [[f"{figure:.10g}" for figure in pair[f"{side}_chain"]] for side in SIDES]
    parts = [
        prose(f"{pair['snapshot']}: {pairs.title}."),
        ruling_view(pair, names, game.chain_steps, figures),
    ]
    for side, name in zip(SIDES, names, strict=True):
        parts.append(PARTS.heading(f"{name}: {failure_of(pair, side) or pair[f'{side}_outcome']}"))
        if not pair[f"{side}_failure"]:
            played = replay(game, pairs.bench.corpus, pair, side)
            parts.append(prose(" · ".join(step.text for step in played.steps)))
            if describe := getattr(game, "describe", None):
                parts.append(Html("<pre>{}</pre>").format(describe(played.final)))
    return stack(*parts)


@draw.register
def _judgement(judgement: Judgement) -> Html:
    gates = folded("Gates", gate_table(judgement.gates)) if judgement.gates else Html()
    return stack(ruling(judgement), gates)
