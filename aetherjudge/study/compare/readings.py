"""Other fair interpretations of a table. If the verdict changes under one, it is withheld."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import polars as pl

from aetherjudge.bench.plan import SIDES
from aetherjudge.bench.totals import ByCluster
from aetherjudge.study.compare.other_columns import alike_within
from aetherjudge.study.compare.pairs import numbered
from aetherjudge.study.compare.record import Role
from aetherjudge.study.compare.scoring import Scoring

Frames = Mapping[Role, pl.DataFrame]


@dataclass(frozen=True)
class Interpretation:
    rows: Frames
    scoring: Scoring
    doubt: str = ""
    """What to tell the user if the verdict changes under this interpretation."""


def other_readings(
    asked: Interpretation, groupings: Frames, pairs: Frames, measure: str, rejected: bool
) -> Iterator[Interpretation]:
    """Yield the alternatives to `asked`. `pairs` were judged, and `groupings` could be clusters."""
    undone = f"the {'loss' if rejected else 'pass'} does not hold"
    for column in dict.fromkeys(name for each in groupings.values() for name in each.columns):
        groups = {role: each[column] for role, each in groupings.items() if column in each.columns}
        gains = (ByCluster(numbered(pairs[role].sort("row"))).row_gains(measure) for role in groups)
        if not any(map(alike_within, groups.values(), gains)):
            continue
        # A loss counts whether or not the replay holds other groups.
        clustered = {
            role: asked.rows[role].with_columns(cluster=f"{role} " * rejected + each.cast(pl.String))
            for role, each in groups.items()
        }
        doubt = (
            f"Rows that share a value of `{column}` have alike differences, so they are not independent. "
            f"With each such group as one piece of evidence, {undone}. Name it with --cluster {column}; or, "
            "if the rows really are independent, add --independent."
        )
        yield Interpretation({**asked.rows, **clustered}, asked.scoring, doubt)
    if measure != "score":
        return
    if margin := asked.scoring.tie_margin:
        doubt = (
            f"The differences of up to {margin:g} that --tie-margin sets aside lean the other way, and "
            f"with them {undone}. Leave it out to judge the mean, or add --measure strict_wins to count wins."
        )
        yield Interpretation(asked.rows, asked.scoring.model_copy(update={"tie_margin": 0.0}), doubt)
    if asked.scoring.column("baseline", "failed"):
        rows = {role: _no_gain_by_failing(each, asked.scoring) for role, each in asked.rows.items()}
        if not all(each.equals(asked.rows[role]) for role, each in rows.items()):
            doubt = (
                "Some failed runs score better than the other system's sound run, as a quick crash does on "
                f"time, and without that {undone}. Leave a failed run's score blank, or give it a penalty."
            )
            yield replace(asked, rows=rows, doubt=doubt)


def _no_gain_by_failing(rows: pl.DataFrame, scoring: Scoring) -> pl.DataFrame:
    worse = (pl.max_horizontal if scoring.lower_is_better else pl.min_horizontal)(
        f"{side}_score" for side in SIDES
    )
    return rows.with_columns(
        pl.when(f"{side}_defeated").then(worse).otherwise(f"{side}_score").alias(f"{side}_score")
        for side in SIDES
    )
