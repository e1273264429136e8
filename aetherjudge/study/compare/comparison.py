"""`aetherjudge.compare`: a verdict on someone's own paired results, outside any slice."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import polars as pl
from pydantic import ValidationError

from aetherjudge.io.errors import InputError, invalid
from aetherjudge.io.files import read_bytes, write_atomically
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.verdict import Judgement, Verdict, with_tags
from aetherjudge.study.compare.items import Source, is_path
from aetherjudge.study.compare.judging import check_criteria, read_tables, weigh
from aetherjudge.study.compare.pairs import by_cluster
from aetherjudge.study.compare.record import ComparisonRecord, Role, TableResult
from aetherjudge.study.compare.scoring import Scoring
from aetherjudge.study.compare.sections import as_csv, in_a_notebook


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` found. It draws itself in a notebook.

    Attributes:
        record: The settings, the figures and the warnings, as a slice would store them.
        judgement: The verdict with its tags, its reasons and every gate.
    """

    record: ComparisonRecord
    judgement: Judgement
    _pairs: Mapping[Role, pl.DataFrame]
    _inputs: tuple[Path, ...]

    @property
    def finding(self) -> str:
        """One sentence: both systems, the size of the difference, and the cost."""
        return self.judgement.finding

    @property
    def verdict(self) -> Verdict:
        """`OK`, `SERIOUS_SIGNAL`, `INCONCLUSIVE` or `REJECT`."""
        return self.judgement.verdict

    @property
    def summary(self) -> TableResult:
        """The figures of the first table."""
        return self.record.results[0]

    @property
    def replay(self) -> TableResult | None:
        """The figures of the replay, if one was given."""
        return next(iter(self.record.results[1:]), None)

    @property
    def clusters(self) -> pl.DataFrame:
        """Each cluster's wins, losses, ties and mean scores."""
        frames = (
            by_cluster(pairs).select(pl.lit(role).alias("table"), pl.all())
            for role, pairs in self._pairs.items()
        )
        return pl.concat(frames)

    def to_dict(self) -> dict[str, Any]:
        """What `aetherjudge compare --json` prints."""
        record = self.record.model_dump(mode="json", exclude={"trials_digest"})
        first, *replay = record.pop("results")
        return {
            "finding": self.finding,
            "verdict": self.verdict,
            "tags": list(self.judgement.tags),
            "reasons": list(self.judgement.reasons),
            **first,
            "replay": replay[0] if replay else None,
            "gates": [asdict(each) for each in self.judgement.gates],
            **record,
        }

    def save_report(self, path: Path | str) -> Path:
        """Write the report as one HTML file that needs no network, and return its path.

        Args:
            path: Where to write. Only an empty file or an earlier report is written over.
        """
        # Drawing takes longer to import than a comparison takes to run.
        from aetherjudge.report.page import is_page
        from aetherjudge.study.compare.sections import standalone

        html = standalone(self.record, self.judgement).encode()
        return self._save(Path(path), html, lambda old: is_page(old, "Comparison"))

    def save_clusters(self, path: Path | str) -> Path:
        """Write `clusters` as CSV, and return the file's path.

        Args:
            path: Where to write. Only an empty file or an earlier export is written over.
        """
        data = as_csv(self.clusters)
        return self._save(Path(path), data, lambda old: old.splitlines()[0] == data.splitlines()[0])

    def _save(self, path: Path, data: bytes, is_ours: Callable[[bytes], bool]) -> Path:
        """Only an empty file, or an earlier output of the same kind, is written over."""
        try:
            if path.is_dir():
                raise InputError(f"{path}: is a folder; name a file")
            if path.exists() and any(each.exists() and path.samefile(each) for each in self._inputs):
                raise InputError(f"{path}: holds the results that are judged; write to another file")
            if path.exists() and (old := read_bytes(path)) and not is_ours(old):
                raise InputError(f"{path}: already holds something else; name another file, or delete it")
            write_atomically(path, data)
        except OSError as error:
            raise InputError(f"{path}: cannot be written ({error.strerror}); choose another path") from error
        return path

    def __repr__(self) -> str:
        return f"{self.finding}\n{with_tags(self.verdict, self.judgement.tags)}"

    def _repr_html_(self) -> str:
        return str(in_a_notebook(self.record, self.judgement))


def compare(
    results: Source,
    candidate_results: Source | None = None,
    *,
    baseline: str,
    candidate: str,
    id: str | Sequence[str] | None = None,
    cluster: str | None = None,
    system: str | None = None,
    score: str | None = None,
    cost: str | None = None,
    baseline_cost: str | None = None,
    candidate_cost: str | None = None,
    failed: str | None = None,
    baseline_failed: str | None = None,
    candidate_failed: str | None = None,
    lower_is_better: bool = False,
    tie_margin: float = 0.0,
    decimal: Literal[".", ","] | None = None,
    replay: Source | Sequence[Source] | None = None,
    measure: str | None = None,
    goal: Literal["better", "cheaper"] = "better",
    margin: float = 0.0,
    alpha: float = 0.05,
    cost_gate: float = 4.0,
    worst_loss: float | None = None,
    independent: bool = False,
    where: Mapping[str, str | float] | None = None,
    rows: str | None = None,
    shared_only: bool = False,
    by_order: bool = False,
) -> Comparison:
    """Judge paired scores in a file, a folder of files, or a polars or pandas frame.

    A file may be CSV, TSV, JSON, JSONL, Parquet, xlsx or PGN, and may be gzipped.

    Args:
        results: A path or a frame with both systems' results, or with the baseline's alone.
        candidate_results: The candidate's results, if they are apart. The two are joined on `id`.
        baseline: The column of the baseline's scores or, in a long table or PGN, its name.
        candidate: The same for the candidate.
        id: The column or columns that name each item. A long table and two tables need it, or `by_order`.
        cluster: The column that groups rows which are not independent, such as one topic's questions. By
            default, a folder's files or a match's openings.
        system: In a long table, which has a row for each item and system, the column that names the system.
        score: In a long table, the column of scores.
        cost: The column of costs, in any one unit, in a long table or in both of two tables.
        baseline_cost: The column of the baseline's costs, where each system has its own.
        candidate_cost: The same for the candidate.
        failed: The column that is true, or gives the cause, where a run failed; in a long table or two.
        baseline_failed: The column of the baseline's failures, where each system has its own.
        candidate_failed: The same for the candidate.
        lower_is_better: Whether the lower score wins, as for a time or a loss.
        tie_margin: Scores that differ by this much or less tie.
        decimal: The decimal mark, for a file in which a cell such as 1,234 leaves it in doubt.
        replay: Results on other items, in the same columns: one table, or the baseline's and the
            candidate's. The verdict `OK` needs it, and it needs `id` or `cluster`.
        measure: What decides: "score" (the default), "strict_wins" (wins less losses) or "defeats_saved"
            (failures avoided).
        goal: "better", or "cheaper" to pass a candidate that costs less and is no worse.
        margin: With the goal "cheaper", the mean loss in the measure that still counts as no worse.
        alpha: The largest p-value by cluster that passes, up to 0.5.
        cost_gate: The largest ratio of the candidate's cost to the baseline's that passes, on the replay.
        worst_loss: With the goal "cheaper", the most that one row can lose. By default, the scores' range.
        independent: The rows are known to be independent, so no other column is tried as a cluster.
        where: Read only the rows that have these values in these columns.
        rows: The sheet, or the path in a JSON document, that holds the rows, if several could.
        shared_only: Leave out, and count, the items for which either system has no result.
        by_order: Pair the rows by position. That is right only if both systems met the items in one order.

    Returns:
        The finding, the verdict and the figures.

    Raises:
        InputError: A table or a setting cannot be used, or a table may not mean what it seems to.
    """
    try:
        scoring = Scoring(
            id=id,
            by_order=by_order,
            shared_only=shared_only,
            where=where,
            rows=rows,
            cluster=cluster,
            independent=independent,
            system=system,
            score=score,
            cost=cost,
            baseline_cost=baseline_cost,
            candidate_cost=candidate_cost,
            failed=failed,
            baseline_failed=baseline_failed,
            candidate_failed=candidate_failed,
            lower_is_better=lower_is_better,
            tie_margin=tie_margin,
            decimal=decimal,
        )
        criteria = Criteria(
            measure=measure, goal=goal, margin=margin, worst_loss=worst_loss, alpha=alpha, cost_gate=cost_gate
        )
    except ValidationError as error:
        raise invalid("compare", error) from error
    sources: dict[Role, Sequence[Source]] = {
        "design": [results] if candidate_results is None else [results, candidate_results]
    }
    if replay is not None:
        sources["independent"] = replay if isinstance(replay, list | tuple) else [replay]
    check_criteria(criteria, scoring)
    tables = read_tables(sources, {"baseline": baseline, "candidate": candidate}, scoring)
    if tables.doubts:
        raise InputError(tables.doubts[0])
    found = weigh(tables, criteria)
    inputs = tuple(Path(source).absolute() for each in sources.values() for source in each if is_path(source))
    return Comparison(found.record, found.judgement, found.pairs, inputs)
