"""Depth audit: how often a deeper search chooses another plan."""

from typing import Any

import polars as pl

from aetherjudge.aethermancer.audits.fights import Depth, follow, starts
from aetherjudge.aethermancer.combat.state import ENEMY_SIDE
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.report.markup import count
from aetherjudge.study.audits.audit import Audit, Finding, Values
from aetherjudge.study.audits.estimates import (
    figures_of,
    in_words,
    plain_share,
    rate_of,
    share_in_words,
)

DISAGREE = pl.col("disagree")

_NEGLIGIBLE = 0.1
_WIDEST = 1024
_SCHEMA = pl.Schema(
    {"combat": str, "snapshot": str, "round": int, "enemies": int, "shallow": int, "deep": int}
    | {"shallow_plan": str, "deep_plan": str, "disagree": bool, "other_moves": bool, "wider_disagrees": bool}
)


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


def summary(frame: pl.DataFrame, settings: Values) -> str:
    control = rate_of(frame, pl.col("wider_disagrees"))
    return (
        f"Looking {count(settings['deep'], 'round')} ahead in place of {settings['shallow']}, "
        f"`{settings['engine']}` decides otherwise at {plain_share(frame, DISAGREE, 'positions')}."
    ) + (f" Merely widening its search changes {control.value:.1%}." if control else "")


AUDIT = Audit(depth_disagreement, "Depth disagreement", finding, summary=summary, split=True)
