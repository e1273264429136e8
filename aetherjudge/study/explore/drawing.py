"""How the library's own objects draw themselves in a notebook. `aetherjudge/__init__.py` lists the types."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from aetherjudge.bench.collect import BenchResult
from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.bench.replay import replay
from aetherjudge.bench.results import Summary
from aetherjudge.core.protocol import Ranking
from aetherjudge.judge.evidence import Terms
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report.finding import bench_finding, match_table, means_table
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
from aetherjudge.report.terms import ANY_GAME, bench_terms
from aetherjudge.study.explore.pairs import Pairs, failure_of, pair_label
from aetherjudge.study.paired.story import told_decisions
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


def summary_view(summary: Summary, terms: Terms) -> Html:
    """A bench's figures.

    Args:
        summary: The bench's.
        terms: Its game's words.
    """
    if summary.match:
        return table(("The candidate's match", "All pairs"), match_table(summary.match).items())
    means = table(("Measure", "Baseline → candidate", "Difference"), means_table(summary, terms))
    return stack(summaries({"All pairs": summary}, terms), means)


@draw.register
def _summary(summary: Summary) -> Html:
    """A summary alone does not know its game."""
    return summary_view(summary, ANY_GAME)


@draw.register
def _bench(result: BenchResult) -> Html:
    plan = result.plan
    opening = PARTS.lead(bench_finding(result, plan.candidate.key, plan.baseline.key))
    return stack(opening, summary_view(result.summary, bench_terms(result)))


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
    said = "A tie: the endings are equal at every step." if steps[1:] else "A tie."
    if step:
        at = steps.index(step)
        said = f"{names[won]} wins on {titles[at]}: {figures[won][at]} against {figures[1 - won][at]}."
        said += "" if pair["strict"] else " That is the last step, so under STRICT it is a tie."
        for row in rows:
            row[at + 1] = Html("<mark>{}</mark>").format(row[at + 1])
    return stack(PARTS.lead(said), table(("Compared in this order" if steps[1:] else "", *titles), rows))


def pair_view(pairs: Pairs, pair: Mapping[str, Any]) -> Html:
    """One pair of any game, in words: what decided it, and each engine's moves and last state.

    Args:
        pairs: The bench.
        pair: A row of its frame.
    """
    game, names, terms = pairs.bench.game, [pairs.name(side) for side in SIDES], pairs.terms
    steps, scale = pairs.bench.plan.chain_steps(game), terms.scale("score")
    figures = [[f"{scale * figure:.10g}" for figure in pair[f"{side}_chain"]] for side in SIDES]
    if terms.play == "episodes":
        steps, pair = (terms.score,), {**pair, "decided_by": terms.name(pair["decided_by"] or "")}
    parts = [prose(f"{pair['snapshot']}: {pairs.title}."), ruling_view(pair, names, steps, figures)]
    for side, name in zip(SIDES, names, strict=True):
        games, failure = pair.get(f"{side}_games"), failure_of(pair, side)
        if games:
            parts.append(PARTS.heading(f"{name}, moving first: {games[0].replace('_', ' ')}"))
            parts += [caveat(f"In one of the two games it {failure}")] if failure else []
        else:
            parts.append(PARTS.heading(f"{name}: {failure or pair[f'{side}_outcome']}"))
        if pair[f"{side}_moves"] and not failure:
            parts.append(prose(_moves(pair, side)))
            if describe := getattr(game, "describe", None):
                final = replay(game, pairs.bench.corpus, pair, side).final
                parts.append(Html("<pre>{}</pre>").format(describe(final)))
    return stack(*parts)


def _moves(pair: Mapping[str, Any], side: Side) -> str:
    decisions, told = pair[f"{side}_moves"], told_decisions(pair)
    moves = " · ".join(move for decision in decisions[told] for move in decision)
    if not told.stop:
        return moves
    more = " …" * (len(decisions) > told.stop)
    return f"{count(len(decisions), 'decision')}. From number {told.start + 1}: {moves or 'none'}{more}"


@draw.register
def _judgement(judgement: Judgement) -> Html:
    gates = folded("Gates", gate_table(judgement.gates)) if judgement.gates else Html()
    return stack(ruling(judgement), gates)
