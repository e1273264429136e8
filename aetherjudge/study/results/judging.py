"""From tables of results to their record, and to the evidence that the ladder takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from aetherjudge.bench.outside.pairs import by_cluster, decide, shared_rows, summarize_scores
from aetherjudge.bench.outside.reading import Source, is_path, named, read_items
from aetherjudge.bench.outside.scoring import Scoring
from aetherjudge.bench.plan import Side
from aetherjudge.errors import InputError
from aetherjudge.files import digest
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Cell, Evidence, Terms
from aetherjudge.report.compare.results import ClusterMean, Record, Role, TableResult
from aetherjudge.study.paired.evidence import run_of

_TERMS = Terms(
    cluster="cluster",
    item="row",
    corpus="table",
    corpora="tables",
    defeat="failure",
    defeated="sometimes fails",
    wins="wins",
    counting="",
    seen="data that it may have been tuned on",
)
_AT_EACH_END = 10


@dataclass(frozen=True)
class Tables:
    """Results that have been read and checked, and not yet added up."""

    names: Mapping[Side, str]
    scoring: Scoring
    criteria: Criteria
    sources: Mapping[Role, str]
    pairs: Mapping[Role, pl.DataFrame]


def settled(criteria: Criteria, scoring: Scoring, replayed: bool) -> Criteria:
    """The criteria with their measure, or a refusal if these columns cannot answer them."""
    failures = scoring.column("baseline", "failed") is not None
    if criteria.rule != "standard":
        raise InputError("the paper rule needs a simulator's two worlds; use the standard rule")
    if criteria.measure == "defeats_saved" and not failures:
        raise InputError("the measure defeats_saved counts failures; name the failure columns")
    if criteria.goal == "cheaper" and scoring.column("baseline", "cost") is None:
        raise InputError("the goal cheaper needs costs; name the cost columns")
    if replayed and not (scoring.id or scoring.cluster):
        raise InputError("a replay has to be shown to hold other items; name an id or a cluster column")
    measure = criteria.measure or ("defeats_saved" if failures else "strict_wins")
    return criteria.model_copy(update={"measure": measure})


def read_tables(
    sources: Mapping[Role, Sequence[Source]],
    systems: Mapping[Side, str],
    scoring: Scoring,
    criteria: Criteria,
) -> Tables:
    criteria = settled(criteria, scoring, "independent" in sources)
    if len(set(map(len, sources.values()))) > 1 and systems["baseline"] == systems["candidate"]:
        raise InputError("each system has a table of its own, so the replay needs as many; give both")
    items = {role: read_items(each, systems, scoring) for role, each in sources.items()}
    if doubts := [doubt for each in items.values() for doubt in each.doubts]:
        raise InputError(doubts[0])
    pairs = {role: decide(each.rows, scoring) for role, each in items.items()}
    files = {
        role: [Path(s).name if is_path(s) else "a frame" for s in each] for role, each in sources.items()
    }
    names = dict(systems)
    if len(files["design"]) == 2 and names["baseline"] == names["candidate"]:
        places = files["design"] if len(set(files["design"])) == 2 else ["first table", "second table"]
        names = {side: f"{name} ({place})" for (side, name), place in zip(names.items(), places, strict=True)}
    return Tables(names, scoring, criteria, {role: " and ".join(each) for role, each in files.items()}, pairs)


def weigh(tables: Tables) -> tuple[Record, Evidence]:
    results = [_result(tables, role) for role in tables.pairs]
    replay = tables.pairs.get("independent")
    shared = pl.DataFrame() if replay is None else shared_rows(tables.pairs["design"], replay)
    record = Record(
        baseline=tables.names["baseline"],
        candidate=tables.names["candidate"],
        scoring=tables.scoring,
        criteria=tables.criteria,
        trials_digest=digest([each.trials_digest for each in results]),
        results=results,
        warnings=[*_unclustered(tables.scoring), *_not_distinct(tables, shared), *_at_odds(tables, results)],
    )
    design, *independent = (
        replace(run_of(each, each.source), baseline_failures=None, terms=_TERMS) for each in results
    )
    # With no replay to follow, a merely positive total would make a signal of every second coin flip.
    cell = Cell(design, next(iter(independent), None), design_meets_alpha=replay is None)
    return record, Evidence(cell, shared_snapshots=shared.height, has_ledger=False)


def _result(tables: Tables, role: Role) -> TableResult:
    pairs = tables.pairs[role]
    clusters = (
        by_cluster(pairs).select("cluster", "pairs", "mean_difference").sort("mean_difference", "cluster")
    )
    if clusters.height > 2 * _AT_EACH_END:
        clusters = pl.concat([clusters.head(_AT_EACH_END), clusters.tail(_AT_EACH_END)])
    return TableResult(
        **dict(summarize_scores(pairs, tables.criteria.gating_measure)),
        role=role,
        source=tables.sources[role],
        extremes=[ClusterMean(**row) for row in clusters.iter_rows(named=True)],
    )


def _unclustered(scoring: Scoring) -> list[str]:
    warning = (
        "No cluster column was named, so rows count as independent. If some share a source, a subject or a "
        "seed, the p-values are too small and the intervals too narrow."
    )
    return [] if scoring.cluster else [warning]


def _not_distinct(tables: Tables, shared: pl.DataFrame) -> list[str]:
    design = tables.pairs["design"]
    return [
        f"The independent table shares {label} {named(both)} with the design table. A replay needs other "
        "items; if these are others, give them other names."
        for label in ("id", "cluster")
        if label in shared.columns
        and len(both := shared[label].filter(shared[label].is_in(design[label].implode())))
    ]


def _at_odds(tables: Tables, results: Sequence[TableResult]) -> list[str]:
    """Counting wins cannot see that a few large losses outweigh many small gains."""
    way = -1 if tables.scoring.lower_is_better else 1
    return [
        f"On the {each.role} table the candidate is {'ahead' if each.clusters.total > 0 else 'behind'} on "
        f"the count that gates, yet its mean score is {'worse' if each.clusters.total > 0 else 'better'}. "
        "The verdict counts pairs, and does not weigh the size of a difference."
        for each in results
        if way * each.mean_difference.value * each.clusters.total < 0
    ]
