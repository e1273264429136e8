"""Which columns of a table of results mean what, and what counts as a win."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.io.tables.table import INDEX

Extra = Literal["cost", "failed"]
EXTRAS: tuple[Extra, Extra] = ("cost", "failed")


class Scoring(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_min_length=1)

    id: str | tuple[str, ...] | None = None
    """The column or columns that name each item. A long table and two files are joined on them."""
    by_order: bool = False
    """Rows are paired by their position, for want of an id."""
    shared_only: bool = False
    """Items for which either system has no result are left out, and counted."""
    where: dict[str, str] = {}
    """Only the rows that have these values in these columns are read."""
    rows: str | None = None
    """The sheet, or the path in a JSON document, that holds the rows."""
    cluster: str | None = None
    independent: bool = False
    """The rows are known to be independent, so no other column is tried as a cluster."""
    system: str | None = None
    """The column of a long table that names the system. `baseline` and `candidate` are values in it."""
    score: str | None = None
    cost: str | None = None
    """The cost column, where each system has its own rows."""
    baseline_cost: str | None = None
    candidate_cost: str | None = None
    failed: str | None = None
    """The column of flags or causes of failure, where each system has its own rows. They count as defeats."""
    baseline_failed: str | None = None
    candidate_failed: str | None = None
    lower_is_better: bool = False
    tie_margin: float = Field(default=0.0, ge=0)
    """Scores that differ by this much or less tie."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for a file that leaves it in doubt."""

    @field_validator("id", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        """A list of one is that one, so that both give a plan the same hash."""
        if given is None:
            return None
        names = given if isinstance(given, list | tuple) else [given]
        if not all(isinstance(name, str) for name in names):
            raise ValueError("should be a column's name, or a list of names; write each in quotes")
        names = tuple(dict.fromkeys(name or INDEX for name in names))
        return names if len(names) > 1 else next(iter(names), None)

    @field_validator("where", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {
                name: str(each) if isinstance(each, int | float) else each for name, each in given.items()
            }
        return {} if given is None else given

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.id,) if isinstance(self.id, str) else self.id or ()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.by_order and self.id:
            raise ValueError("rows are paired by their id or by their order; keep the id, if it names items")
        if self.independent and self.cluster:
            raise ValueError(
                "rows that share a cluster are not independent; keep the cluster, and leave out independent"
            )
        if (self.system is None) != (self.score is None):
            raise ValueError("a long table needs both a system column and a score column; name the other")
        for extra in EXTRAS:
            own = [getattr(self, f"{side}_{extra}") for side in SIDES]
            if any(own) and getattr(self, extra):
                raise ValueError(
                    f"there is a {extra} column for both systems, and one of their own; keep one"
                )
            if any(own) and not all(own):
                raise ValueError(f"only one system has a {extra} column; name the other's too")
        return self

    def column(self, side: Side, extra: Extra) -> str | None:
        name: str | None = getattr(self, extra) or getattr(self, f"{side}_{extra}")
        return name
