"""Whether an id means the same item to both systems. Where it is only a position, it may not."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from aetherjudge.io.tables.names import words
from aetherjudge.study.compare.pairing.unnamed import Column, differing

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


@dataclass(frozen=True)
class Mismatch:
    columns: Sequence[str]
    rows: pl.Series
    """Where the first column differs."""
    values: tuple[str, str]
    """What it holds in the first of those rows."""
    can_pair: bool
    """The column would serve as the id: both systems have the same values in it, once each."""


def mismatch(columns: Sequence[Column], id_column: str | None) -> Mismatch | None:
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
    """Under any template, a prompt is more like the same item's than like the next item's."""
    step = len(theirs) // _MOST_SAMPLED + 1
    one, other = ([set(words(text)) for text in cells.gather_every(step)] for cells in (theirs, ours))
    nearer = sum(
        len(prompt & same) > len(prompt & following)
        for prompt, same, following in zip(one, other, other[1:] + other[:1], strict=True)
    )
    return len(one) > 3 and nearer <= 0.6 * len(one)
