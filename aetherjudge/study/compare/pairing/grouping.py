"""Clusters that nobody named: which columns could be one, and whether the results bear that out."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aetherjudge.io.tables.names import words
from aetherjudge.io.tables.numbers import Numerals
from aetherjudge.study.compare.pairing.spelling import respellings, respelt
from aetherjudge.study.compare.pairing.unnamed import Column, differing

FEWEST_GROUPS = 5

_GROUP_WORDS = frozenset(
    """cluster group topic subject category type kind class family domain source dataset suite benchmark
    repo repository project file task question problem item instance doc document passage prompt template
    seed level map game scenario episode run trial repeat fold split batch block session section chapter
    user patient speaker author annotator site language lang difficulty temperature version year month week
    day date id name""".split()  # noqa: SIM905
)
_RESULT_WORDS = frozenset(
    """score acc accuracy correct resolved solved passed success reward return loss metric f1 bleu rouge em
    rating point elo answer response resp output completion prediction pred predicted generation
    reasoning token latency duration runtime elapsed time second sec ms step call turn memory cost price usd
    confidence logprob prob probability diff difference delta gain gap margin improvement change ratio speedup
    winner win won better best preference preferred verdict outcome result judgement judgment error failed
    failure status exception""".split()  # noqa: SIM905
)
_FOLLOWS = 0.2
"""A third system's scores correlate at least so much with those of one of the two."""
_F_LEVEL = 0.001
_SHUFFLE_LEVEL = 0.01
_MOST_SHUFFLES, _FEWEST_SHUFFLES = 1999, 20
_SHUFFLED_ROWS = 10_000_000
"""In all the shuffles together."""


def groupings(columns: Sequence[Column], rows: pl.DataFrame, results: Iterable[str]) -> pl.DataFrame:
    """The columns that group the rows and are no system's result. `results` name the systems and scores."""
    own_words = frozenset(word for name in results for word in words(name))
    found = (_groups(column, rows, own_words) for column in columns)
    return pl.DataFrame({each.name: each for each in found if each is not None})


def alike_within(groups: pl.Series, differences: NDArray[np.float64]) -> bool:
    """Whether rows of one group differ clearly less than rows at large: a one-way ANOVA, then shuffles."""
    from scipy.special import fdtrc

    index = groups.cast(pl.String).rank("dense").fill_null(0).to_numpy().astype(np.int64)
    index -= index.min()
    sizes = np.bincount(index)
    count, height = len(sizes), len(index)
    # 0.8 - 0.7 and 0.3 - 0.2 are one difference, though not in binary.
    if not 1 < count < height or np.ptp(differences) <= 1e-9 * np.abs(differences).max():
        return False
    values = (differences - differences.mean()) / differences.std()
    within = _within(index, sizes, values)
    ratio = (height - within) / (count - 1) / max(within / (height - count), 1e-300)
    return bool(fdtrc(count - 1, height - count, ratio) <= _F_LEVEL) and _beats_luck(within, sizes, values)


def _within(index: NDArray[np.int64], sizes: NDArray[np.int64], values: NDArray[np.float64]) -> float:
    """The sum of squares about each group's mean."""
    return float(np.square(values).sum() - (np.bincount(index, values) ** 2 / sizes).sum())


def _beats_luck(within: float, sizes: NDArray[np.int64], values: NDArray[np.float64]) -> bool:
    """F assumes a bell curve. With scores of 0 and 1, a few small groups often agree by luck alone."""
    # Sorted, so that the order of the rows counts for nothing.
    sizes, values = np.sort(sizes[sizes > 1]), np.sort(values)
    index, luck = np.repeat(np.arange(len(sizes)), sizes), np.random.default_rng(0)
    times = int(np.clip(_SHUFFLED_ROWS // len(index), _FEWEST_SHUFFLES, _MOST_SHUFFLES))
    shuffled = np.array(
        [_within(index, sizes, luck.choice(values, len(index), replace=False)) for _ in range(times)]
    )
    as_alike = int((shuffled <= within + 1e-9 * len(index)).sum())
    if (times + 1) * _SHUFFLE_LEVEL < 1:
        # A large table affords too few shuffles to count, so their spread has to tell.
        return not as_alike and bool(within < shuffled.mean() - 4 * shuffled.std())
    return (as_alike + 1) / (times + 1) <= _SHUFFLE_LEVEL


def _groups(column: Column, rows: pl.DataFrame, own_words: frozenset[str]) -> pl.Series | None:
    said = [{word, word.removesuffix("s")} for word in column.words if not word.isdigit()]
    # The last word says what a column is: `answer_type` groups rows, and `task_score` does not.
    by_name = bool(said and said[-1] & _GROUP_WORDS)
    if not by_name and any(forms & own_words for forms in said):
        return None
    if not by_name and said and (said[-1] | said[0] - {"time"}) & _RESULT_WORDS:
        return None
    cells, *others = column.cells()
    for other in others:
        # A result differs in the first rows already, which spares reading the rest.
        if len(differing(cells.head(1000), other.head(1000))) or len(differing(cells, other)):
            return None
        cells = cells.fill_null(other)
    filled = cells.drop_nulls()
    if filled.n_unique() == len(filled) or (not by_name and _is_a_result(cells, rows)):
        return None
    cells = respelt(cells, respellings(filled))
    if cells.n_unique() < FEWEST_GROUPS:
        return None
    if cells.has_nulls():
        # A gap does not say that two rows belong together.
        alone = pl.format("(blank {})", pl.int_range(1, len(cells) + 1))
        cells = pl.select(pl.lit(cells).fill_null(alone)).to_series()
    return cells.alias(column.name)


def _is_a_result(cells: pl.Series, rows: pl.DataFrame) -> bool:
    """Whether the cells are measurements, a third system's scores, or worked out from the two systems'."""
    rows = rows.filter(cells.is_not_null())
    cells = cells.drop_nulls()
    figures = cells.cast(pl.Float64, strict=False)
    if figures.has_nulls():
        distinct = cells.unique()
        if Numerals(distinct.head(100)).unreadable.any() or (read := Numerals(distinct)).unreadable.any():
            return False
        figures = cells.replace_strict(distinct, read.values("."))
    values = figures.to_numpy()
    old, new = rows["baseline_score"].to_numpy(), rows["candidate_score"].to_numpy()
    derived = (new - old, old - new, np.abs(new - old), old + new)
    if any(np.allclose(values, each) for each in derived):
        return True
    # A setting, such as an opponent's number, is dealt out evenly. Results are not.
    if np.ptp(np.unique(values, return_counts=True)[1]) <= 1:
        return False
    if (values % 1 != 0).any():
        return True
    scores = np.concatenate([old, new])
    reach = np.ptp(scores) / 4
    in_range = (values >= scores.min() - reach) & (values <= scores.max() + reach)
    spread_alike = values.std() >= min(old.std(), new.std()) / 2
    follows = any(
        each.std() and abs(np.corrcoef(values, each)[0, 1]) > _FOLLOWS for each in (old, new) if values.std()
    )
    return bool((scores % 1 == 0).all() and in_range.mean() >= 0.9 and spread_alike and follows)
