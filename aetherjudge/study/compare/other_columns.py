"""What the columns that no option names reveal about a table of results.

`mismatch` finds that one id means different items to the two systems, as when it is only a position.
`groupings` finds columns that could be clusters, and `alike_within` tests whether the results agree.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.io.tables import Table
from aetherjudge.io.tables.cells import Numerals, plainly, respell, respellings, words

_MERGE_SUFFIXES = (({"x"}, {"y"}), ({"left"}, {"right"}), (set[str](), {"right"}))
"""What pandas and polars add to a column that both sides of a join have."""

# The names of columns that identify an item.
_ITEM = "question|problem|item|task|instance|example|puzzle"
_HASH = "hash|sha|sha1|sha256|md5|digest|checksum|fingerprint"
_WITHIN = r"(?:(?:doc|data|metadata|meta|vars|input|inputs|item|sample|example|row) )*"
_CONTENT = re.compile(
    rf"{_WITHIN}(?:(?:question|problem|doc|document|puzzle)(?: text| statement| body)?|(?:{_ITEM}) text"
    rf"|(?:(?:{_ITEM}|doc|document|content|sample) ?)(?:{_HASH})|{_HASH})"
)
_NAME = re.compile(rf"{_WITHIN}(?:(?:{_ITEM})(?: ?(?:id|uid|name|title))?|qid)")
_PROMPT = re.compile(rf"{_WITHIN}(?:user |full )?(?:prompt|input|instruction)(?: text)?")
_HINT = re.compile(
    rf"{_WITHIN}(?:(?:prompt|input|target|text) ?(?:{_HASH})"
    r"|text|query|title|name|id|uid|uuid|target|reference)"
)
_MOST_SAMPLED = 200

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
"""The budget of rows for all the shuffles together."""


@dataclass(frozen=True)
class OtherColumn:
    """A column that no option names, lined up with the items."""

    name: str
    words: Sequence[str]
    """The words of its name, without any that name a system."""
    sources: Sequence[tuple[Table, str, pl.Series | None]]
    """Its table, its name there, and each item's row if the order differs. Two, if each system has one."""

    def cells(self) -> list[pl.Series]:
        """The column of each source as text, in the items' order, with null for a gap."""
        found = ((table.filled(name), rows) for table, name, rows in self.sources)
        return [cells if rows is None else cells.gather(rows) for cells, rows in found]


def of_two_tables(tables: Mapping[Side, tuple[Table, pl.Series]], named: Sequence[str]) -> list[OtherColumn]:
    """The columns that are not `named`. Each table comes with the row of every item in it."""
    sources: dict[tuple[object, ...], list[tuple[Table, str, pl.Series | None]]] = {}
    for table, rows in tables.values():
        keys = [(tuple(words(name)), name) for name in table.plain_columns(but=named)]
        for key, name in keys:
            alone = sum(key == other for other, _ in keys) == 1
            sources.setdefault(key if alone else (name, None), []).append((table, name, rows))
    return [OtherColumn(each[0][1], words(each[0][1]), each) for each in sources.values()]


def of_one_table(table: Table, systems: Mapping[Side, str], named: Sequence[str]) -> list[OtherColumn]:
    """The columns that are not `named`. Twins, such as `old_answer` and `new_answer`, make one."""
    names = {name: words(name) for name in table.plain_columns(but=named)}
    old, new = (set(words(systems[side])) for side in SIDES)
    columns = []
    for marks in ((old - new, new - old), *_MERGE_SUFFIXES):
        theirs, ours = (
            {
                tuple(word for word in said if word not in mark): name
                for name, said in names.items()
                if mark < set(said)
            }
            for mark in marks
        )
        for stem in theirs:
            twins = dict.fromkeys([theirs[stem], ours.get(stem, "")])
            if len(twins) == 2 and twins.keys() <= names.keys():
                columns.append(OtherColumn(theirs[stem], stem, [(table, name, None) for name in twins]))
                names = {name: said for name, said in names.items() if name not in twins}
    return columns + [OtherColumn(name, said, [(table, name, None)]) for name, said in names.items()]


def differing(theirs: pl.Series, ours: pl.Series) -> pl.Series:
    """The rows in which both have a value, and it is not the same however it is spelt."""
    both = pl.DataFrame({"theirs": theirs, "ours": ours}).with_row_index()
    one, other = pl.col("theirs"), pl.col("ours")
    figures = (one.cast(pl.Float64, strict=False) == other.cast(pl.Float64, strict=False)).fill_null(False)
    # 1.0 is 1, but long whole numbers must not be rounded into one.
    same_number = figures & (one.str.ends_with(".0") | other.str.ends_with(".0"))
    return both.filter(one != other).filter(plainly(one) != plainly(other), ~same_number)["index"]


@dataclass(frozen=True)
class Mismatch:
    """Columns that identify an item, and in which the two systems differ."""

    columns: Sequence[str]
    rows: pl.Series
    """The rows in which the first column differs."""
    values: tuple[str, str]
    """The baseline's and the candidate's values in the first of those rows."""
    can_pair: bool
    """The column would serve as the id: both systems have the same values in it, once each."""


def mismatch(columns: Sequence[OtherColumn], id_column: str | None) -> Mismatch | None:
    """The columns that identify the item and differ. Answers, timings and templates may differ freely."""
    if id_column and _CONTENT.fullmatch(" ".join(words(id_column))):
        return None
    # The surest kind of column that is there decides: if the questions agree, their numbers need not.
    for kinds in ((_CONTENT,), (_NAME,), (_PROMPT, _HINT)):
        found, confirmed = [], False
        for column, kind in ((column, kind) for column in columns for kind in kinds):
            if len(column.sources) < 2 or not kind.fullmatch(" ".join(column.words)):
                continue
            theirs, ours = column.cells()
            rows = differing(theirs, ours)
            if not len(rows):
                confirmed |= _one_each(theirs) and _one_each(ours)
            elif _tells(kind, theirs, ours, rows):
                found.append((column, rows, theirs, ours))
        if found:
            _, rows, theirs, ours = found[0]
            names = [name for each in found for name in dict.fromkeys(n for _, n, _ in each[0].sources)]
            can_pair = theirs.n_unique() == len(theirs) and theirs.sort().equals(ours.sort())
            return Mismatch(names, rows, (theirs[rows[0]], ours[rows[0]]), can_pair)
        if confirmed:
            break
    return None


def _tells(kind: re.Pattern[str], theirs: pl.Series, ours: pl.Series, rows: pl.Series) -> bool:
    """Whether a difference in these rows shows that the items differ."""
    if min(theirs.drop_nulls().n_unique(), ours.drop_nulls().n_unique()) < 2:
        # One value throughout describes the run, as a commit's hash does.
        return False
    if kind in (_CONTENT, _NAME):
        return True
    if not (_one_each(theirs) and _one_each(ours)) or theirs.str.contains(r"^\d+$").all():
        return False
    # Another template gives new values. The same ones under other ids are items in another order.
    moved = theirs.gather(rows).is_in(ours.implode()).sum() > len(rows) / 2
    return moved or (kind is _PROMPT and _unrelated(theirs.gather(rows), ours.gather(rows)))


def _one_each(cells: pl.Series) -> bool:
    return cells.drop_nulls().n_unique() > 0.8 * len(cells)


def _unrelated(theirs: pl.Series, ours: pl.Series) -> bool:
    """Whether the items differ. Under any template, a prompt is more like its own item's than the next."""
    step = len(theirs) // _MOST_SAMPLED + 1
    one, other = ([set(words(text)) for text in cells.gather_every(step)] for cells in (theirs, ours))
    nearer = sum(
        len(prompt & same) > len(prompt & following)
        for prompt, same, following in zip(one, other, other[1:] + other[:1], strict=True)
    )
    return len(one) > 3 and nearer <= 0.6 * len(one)


def groupings(columns: Sequence[OtherColumn], rows: pl.DataFrame, results: Iterable[str]) -> pl.DataFrame:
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
    """Confirm the F test by shuffles. F assumes normality, and small groups of 0s and 1s agree by luck."""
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


def _groups(column: OtherColumn, rows: pl.DataFrame, own_words: frozenset[str]) -> pl.Series | None:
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
    cells = respell(cells, respellings(filled))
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
