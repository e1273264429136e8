"""Read a column that says which runs failed: by a flag, by a status, or by the cause."""

import re

import polars as pl

from aetherjudge.io.errors import InputError
from aetherjudge.io.tables.cells import Numerals, words
from aetherjudge.io.tables.table import Table

BARE = "failed"
"""The cause of a failure that is only flagged."""

_FAULT = r"(?:err(?:or)?|fail(?:ure|ed)?|time ?out|timed out|crash(?:ed)?|exception|issue|problem|fault)e?s?"
_NEGATED = rf"\b(?:(?:no|not|non|never|without|zero|0) ?(?:an? )?{_FAULT}|{_FAULT} (?:free|none|false|0))\b"
_NOTHING = rf"|nan|na|n a|nat|none|null|nil|nothing|undefined|f|n|{_NEGATED}(?: found| occurred)?"
_SUCCESS = (
    r"ok|okay|success|successful|successfully|succeeded|pass|passed|complete|completed|done|finished|"
    r"solved|resolved|correct|valid|good|fine|normal|clean|healthy|accepted|optimal|converged|"
    r"stop|end turn|eos|[✓✔✅]"
)
_FAILURE = (
    r"err(?:or|\b)|fail|time ?(?:d ?)?out|crash|exception|traceback|abort|kill|cancel|fault|panic|fatal|"
    r"limit\b|limited|exceed|exhaust|overflow|out of|too (?:long|many|large)|invalid|illegal|malformed|"
    r"refus|denied|diverge|interrupt|incomplete|deadlock|no (?:answer|response|output|result)|[✗✘❌]|"
    r"\bun(?:success|solved|resolved|finished|available|pars)|\b(?:oom|tle|mle|dnf|hung|bad|not|sig[a-z]{3,4})\b"
)
_ABOUT_FAILURE = rf"{_FAILURE}|cause|problem|defeat"
_REMEDY = "leave it blank where the run went well, and write TRUE or `error: CAUSE` where it failed"


def failures(table: Table, column: str) -> pl.Series:
    """Each run's cause of failure as written, or null. A word that could mean either is refused."""
    cells = _cells(table, column)
    kinds = _kinds(cells.unique())
    kind = cells.replace_strict(kinds["cell"], kinds["kind"])
    number, other = kind == "number", kind == "other"
    flagged = pl.repeat(False, table.height, eager=True)
    if number.any():
        flagged = flagged.scatter(number.arg_true(), table.filter(number).flags(column, _REMEDY))
    failed, succeeded, quiet = flagged | (kind == "failure"), kind == "success", kind == "nothing"
    sound = succeeded | quiet | (number & ~flagged)
    if re.search(_ABOUT_FAILURE, " ".join(words(cells.name))):
        names_causes = sound.any()
    else:
        # A column of statuses may have several words for success, and its usual word is likely to be one.
        names_causes = sound.any() and not succeeded.any() and other.sum() <= table.height / 2
        if succeeded.any() and not failed.any():
            cause = "is empty, where other rows tell of success, so the run may or may not have failed"
            table.refuse(cells == "", cells, cause, "write ok or the cause of failure in every row")
    unclear = (kind == "mixed") | (other & (not names_causes))
    table.refuse(unclear, cells, "may or may not tell of a failure ({})", _REMEDY)
    return pl.select(pl.when(flagged).then(pl.lit(BARE)).when(failed | other).then(cells)).to_series()


def inverted(table: Table, column: str, causes: pl.Series) -> list[str]:
    """A message, if TRUE was read as a failure in a column with a name such as `success`."""
    name = table.find(column)
    said = " ".join(words(name))
    of_success = re.search(rf"\b(?:{_SUCCESS})$", said) and not re.search(rf"{_ABOUT_FAILURE}|\bno\b", said)
    if not (of_success and (flagged := causes.eq_missing(BARE) & (table.written(name) != BARE)).any()):
        return []
    return [
        f"{table.name}: {table.places(flagged)}: `{name}` is true, which would count as a failure, though "
        "its name tells of success; name a column that is true where a run failed, and call it `failed`"
    ]


def _cells(table: Table, column: str) -> pl.Series:
    """An error that JSON holds as an object or a list is in the columns under its name."""
    name = table.find(column)
    if table.is_nested(name):
        raise InputError(f"{table.name}: column `{name}` holds lists or records; {_REMEDY}")
    cells = table.written(name)
    if inner := [table.written(each) for each in table.columns if each.startswith(f"{name}.")]:
        told = pl.concat_str([each.replace("", None) for each in inner], separator=": ", ignore_nulls=True)
        return pl.select(pl.when(cells == "").then(told).otherwise(cells).alias(name)).to_series()
    return cells


def _kinds(cells: pl.Series) -> pl.DataFrame:
    said = pl.col("cell").str.to_lowercase().str.replace_all(r"[^\pL\pN✓✔✅✗✘❌]+", " ").str.strip_chars()
    tests = {
        "number": pl.lit(~Numerals(cells).unreadable | cells.cast(pl.Float64, strict=False).is_finite()),
        "success": said.str.contains(rf"^(?:200 |all )?(?:{_SUCCESS})(?: (?:{_SUCCESS}))*$"),
        # Only a dash or empty brackets stand for nothing: an x or a ? may be a mark.
        "nothing": said.str.contains(rf"^(?:{_NOTHING})$")
        & pl.col("cell").str.contains(r"^[-–—\[\]{}\s]*$|\w"),
        "mixed": said.str.contains(_NEGATED) | (said == ""),
        "failure": said.str.contains(_FAILURE),
    }
    last = pl.when(said.str.contains(rf"\b(?:{_SUCCESS})\b")).then(pl.lit("mixed")).otherwise(pl.lit("other"))
    kind = pl.coalesce(*(pl.when(test).then(pl.lit(name)) for name, test in tests.items()), last)
    return cells.alias("cell").to_frame().with_columns(kind=kind)
