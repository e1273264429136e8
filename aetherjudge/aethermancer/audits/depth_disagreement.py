"""Depth audit: how often a deeper search chooses another plan."""

from typing import Any

import polars as pl

from aetherjudge.aethermancer.audits.fights import Depth, follow, starts
from aetherjudge.aethermancer.combat.state import ENEMY_SIDE
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.report.chart import Chart
from aetherjudge.report.markup import Html, table
from aetherjudge.study.audits.audit import Audit, Finding
from aetherjudge.study.audits.estimates import figures_of, in_words, rate_of, share_in_words
from aetherjudge.study.audits.forest import forest
from aetherjudge.study.audits.record import AuditResult

DISAGREE = pl.col("disagree")

_NEGLIGIBLE = 0.1
_WIDEST = 1024
_SCHEMA = pl.Schema(
    {"combat": str, "snapshot": str, "round": int, "enemies": int, "shallow": int, "deep": int}
    | {"shallow_plan": str, "deep_plan": str, "disagree": bool, "other_moves": bool, "wider_disagrees": bool}
)
_LATE_ROUND = 6


def depth_disagreement(
    game: Aethermancer,
    corpus: Corpus,
    engine: str = "beam",
    parameters: dict[str, Any] | None = None,
    shallow: Depth = 3,
    deep: Depth = 5,
) -> pl.DataFrame:
    """A row for each snapshot. Two plans `disagree` if they are forecast to reach different states.

    `other_moves` leaves out those that only reorder the same moves. `wider_disagrees` is a control: the
    shallow search again, half as wide again. It is null for an engine without `widths`.
    """

    def spec(**changes: Any) -> EngineSpec:
        return EngineSpec(engine, {**(parameters or {}), **changes})

    specs = [spec(lookahead=shallow), spec(lookahead=deep)]
    if widths := specs[0].settings().get("widths"):
        specs.append(spec(lookahead=shallow, widths=[min(_WIDEST, (3 * each + 1) // 2) for each in widths]))
    rows = []
    for start in starts(game, corpus, "exact", 1, earliest_only=False):
        state = start.state
        plans = [each.build(game).decide(state).plan for each in specs]
        (near, near_moves), (far, far_moves), *wider = (follow(game, start.world, state, p) for p in plans)
        rows.append(
            {
                "combat": start.snapshot.combat,
                "snapshot": start.snapshot.id,
                "round": state.header.round,
                "enemies": (state.header.alive & ENEMY_SIDE).bit_count(),
                "shallow": shallow,
                "deep": deep,
                "shallow_plan": "; ".join(near_moves),
                "deep_plan": "; ".join(far_moves),
                "disagree": near != far,
                "other_moves": near != far and sorted(near_moves) != sorted(far_moves),
                "wider_disagrees": wider[0][0] != near if wider else None,
            }
        )
    return pl.DataFrame(rows, _SCHEMA)


def finding(frame: pl.DataFrame) -> Finding:
    shallow, deep = frame.select("shallow", "deep").row(0)
    overall, control = rate_of(frame, DISAGREE), rate_of(frame, pl.col("wider_disagrees"))
    sentences = [
        f"Depth {shallow} and depth {deep} disagree on {share_in_words(frame, DISAGREE, 'decisions')}.",
        f"Leaving out mere changes of order, on {in_words(rate_of(frame, pl.col('other_moves')))}.",
    ]
    if control:
        sentences.append(f"For scale, widening the depth-{shallow} search changes {in_words(control)}.")
    if frame["disagree"].any():
        number = frame.group_by("round").agg(DISAGREE.sum()).sort("disagree", -pl.col("round"))["round"][-1]
        there = share_in_words(frame.filter(round=number), DISAGREE, "decisions")
        sentences.append(f"Round {number} holds the most disagreements: {there}.")
    cleared = overall is not None and overall.high is not None and overall.high < _NEGLIGIBLE
    figures = figures_of("disagreement", overall) | figures_of("wider_disagreement", control)
    return Finding("EXONERATE" if cleared else "MAP", tuple(sentences), figures)


def disagreement_by_round(result: AuditResult) -> Chart:
    frame = result.frame.with_columns(pl.col("round").clip(upper_bound=_LATE_ROUND)).sort("round")
    groups = {f"All (n = {frame.height:,})": frame} | {
        f"Round {number}{' or later' if number == _LATE_ROUND else ''} (n = {rows.height:,})": rows
        for (number,), rows in frame.group_by("round", maintain_order=True)
    }
    shallow, deep = depths(result)
    changes = {"Control: a wider search": pl.col("wider_disagrees"), f"Depth {deep}": DISAGREE}
    series = {
        name: {label: rate_of(rows, changed) for label, rows in groups.items()}
        for name, changed in changes.items()
    }
    title, axis = "How often a deeper search decides otherwise", f"Share of depth-{shallow} decisions changed"
    return forest(result, "by-round", title, series, axis=axis, note="n counts snapshots.")


def disagreements(result: AuditResult, examples: int = 5) -> Html:
    """The first disagreement of each of the first combats that have one."""
    rows = result.frame.filter("other_moves").unique("combat", keep="first", maintain_order=True)
    header = ("Snapshot", *(f"Depth {depth} plays" for depth in depths(result)))
    return table(header, rows.select("snapshot", "shallow_plan", "deep_plan").head(examples).rows(), labels=3)


def depths(result: AuditResult) -> tuple[int, ...]:
    return result.frame.select("shallow", "deep").row(0)


AUDIT = Audit(
    depth_disagreement,
    "Depth disagreement",
    finding,
    figures=[disagreement_by_round],
    tables=[disagreements],
    split=True,
)
