"""How the library's own objects draw themselves in a notebook. `aetherjudge/__init__.py` lists the types."""

import functools
from typing import Any

from aetherjudge.bench.results import Summary
from aetherjudge.bench.run import BenchResult
from aetherjudge.combat.position import Position
from aetherjudge.combat.view import Combat
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.games.aethermancer.game import Aethermancer
from aetherjudge.games.aethermancer.mod import SavedState
from aetherjudge.games.playout import Playout
from aetherjudge.games.protocol import Ranking
from aetherjudge.judge.evidence import Terms
from aetherjudge.judge.verdict import Judgement
from aetherjudge.live.advice import Advice, Plan
from aetherjudge.report.explore import views
from aetherjudge.report.explore.analysis import Options, Rescue
from aetherjudge.report.explore.board import board, styled
from aetherjudge.report.explore.fights import Duel, Fight, Moment, Setting
from aetherjudge.report.explore.pairs import Pairs, pair_label
from aetherjudge.report.finding import bench_finding, means_table
from aetherjudge.report.judgement import folded, gate_table, ruling
from aetherjudge.report.markup import NOT_APPLICABLE, Html, caveat, count, prose, signed, stack, table
from aetherjudge.report.paired.results import Results
from aetherjudge.report.wording import cluster_p

_PAIRS_SHOWN = 10


def as_html(thing: object) -> str | None:
    """None for what has no drawing, which a notebook then shows as text."""
    drawn = _draw(thing)
    return None if drawn is None else str(styled(drawn))


@functools.singledispatch
def _draw(thing: object) -> Html | None:
    return None


@_draw.register
def _combat(combat: Combat) -> Html:
    return stack(Html("<h4>Round {}</h4>").format(combat.round), board(combat))


@_draw.register
def _position(position: Position) -> Html:
    return _combat(position.view())


@_draw.register
def _saved(saved: SavedState) -> Html:
    return stack(_combat(saved.combat), *(caveat(f"Not modelled: {line}") for line in saved.unmodelled))


@_draw.register(Playout)
def _playout(playout: Playout[Any, Any]) -> Html | None:
    if not isinstance(playout.final, Position):
        return None
    # A playout does not keep its world, so its moves are named and their events are left out.
    game = Aethermancer()
    moments = tuple(
        Moment(state, (game.encode_move(state, move),), number)
        for number, turn in enumerate(playout.turns)
        for state, move in turn.played
    )
    return views.fight_view(Fight("Playout", Setting(game, EngineSpec("beam")), moments, playout.final))


@_draw.register(Ranking)
def _ranking(ranking: Ranking[Any]) -> Html:
    rows = (
        (rank, ", ".join(map(str, each.plan)), f"{each.score:.1f}", f"{each.leaf_score:.1f}")
        for rank, each in enumerate(ranking.plans, 1)
    )
    return table(("Plan", "Moves", "Score", "At horizon"), rows, labels=2)


@_draw.register
def _advice(advice: Advice) -> Html:
    notes = [f"Not modelled: {line}" for line in advice.unmodelled]
    notes += [f"Assumed: {line}" for line in advice.assumed]
    heading = Html("<pre>{}</pre><h4>Plans of {}, best first</h4>").format(advice.board, advice.engine)
    return stack(heading, _advised(*advice.plans), *map(caveat, notes))


@_draw.register(Plan)
def _advised(*plans: Plan) -> Html:
    rows = (
        (
            views.move_lines(plan.moves),
            plan.outcome or "goes on",
            NOT_APPLICABLE if plan.score is None else f"{plan.score:.1f}",
            plan.after["ally_hp"],
            plan.after["enemy_hp"],
        )
        for plan in plans
    )
    return table(("Moves", "Forecast", "Score", "Ally HP", "Enemy HP"), rows, labels=2)


@_draw.register
def _summary(summary: Summary) -> Html:
    means = table(("Measure", "Baseline → candidate", "Difference"), means_table(summary, Terms()))
    return stack(_summaries({"All pairs": summary}), means)


@_draw.register
def _bench(result: BenchResult) -> Html:
    plan = result.plan
    opening = Html("<p><strong>{}</strong></p>").format(
        bench_finding(result, plan.candidate.key, plan.baseline.key)
    )
    return stack(opening, _summary(result.summary))


@_draw.register
def _results(results: Results) -> Html:
    benches = results.record.results
    figures = _summaries(
        {f"{bench.cell}, {bench.place}": bench for bench in benches}, results.record.criteria.rule
    )
    return stack(figures, prose(results.provenance(benches)))


@_draw.register
def _pairs(pairs: Pairs) -> Html:
    rows = ([pair_label(pair)] for pair in pairs.frame.head(_PAIRS_SHOWN).iter_rows(named=True))
    heading = prose(f"{pairs.title}: {count(pairs.frame.height, 'pair')}, beginning with these.")
    return stack(heading, caveat(pairs.caveat) if pairs.caveat else Html(), table((), rows))


@_draw.register
def _judgement(judgement: Judgement) -> Html:
    gates = folded("Gates", gate_table(judgement.gates)) if judgement.gates else Html()
    return stack(ruling(judgement), gates)


@_draw.register
def _rescue(rescue: Rescue) -> Html:
    return views.fight_view(rescue.option.rollout)


_draw.register(Fight, views.fight_view)
_draw.register(Duel, views.duel_view)
_draw.register(Options, views.options_view)


def _summaries(summaries: dict[str, Summary], rule: str = "standard") -> Html:
    rows = (
        (
            label,
            each.pairs.finished,
            each.clusters.count,
            each.raw,
            each.strict,
            signed(each.defeats_delta),
            cluster_p(each.clusters, rule),
            NOT_APPLICABLE if each.cost.ratio is None else f"{each.cost.ratio:.2f}×",
        )
        for label, each in summaries.items()
    )
    header = ("Bench", "Pairs", "Combats", "RAW W-L-T", "STRICT W-L-T", "Defeats", "p by combat", "Cost")
    late = any(each.timed_out for each in summaries.values())
    unfair = caveat("Time ran out, so these pairs are not a fair sample.") if late else Html()
    return stack(table(header, rows), unfair)
