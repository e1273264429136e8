"""From tables of results to their record and their verdict."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from aetherjudge.bench.plan import Side
from aetherjudge.core.measures import Measures
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Cell, Evidence
from aetherjudge.judge.ladder import judge
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report.finding import weighting
from aetherjudge.study.compare.games import match_in
from aetherjudge.study.compare.ids import named
from aetherjudge.study.compare.items import Items, Source, is_path, read_items
from aetherjudge.study.compare.pairs import (
    by_cluster,
    decide,
    numbered,
    rows_digest,
    shared_labels,
    summarize_scores,
)
from aetherjudge.study.compare.readings import Interpretation, other_readings
from aetherjudge.study.compare.record import TERMS, ClusterMean, ComparisonRecord, Role, TableResult
from aetherjudge.study.compare.scoring import Scoring
from aetherjudge.study.compare.sections import opening
from aetherjudge.study.paired.evidence import run_of

MEASURES = Measures()
"""A table's measures: the built-in ones, with failures counted as defeats."""
_AT_EACH_END = 10


@dataclass(frozen=True)
class Tables:
    """Results that have been read, and not yet added up."""

    names: Mapping[Side, str]
    scoring: Scoring
    sources: Mapping[Role, str]
    items: Mapping[Role, Items]

    @property
    def doubts(self) -> list[str]:
        return [doubt for each in self.items.values() for doubt in each.doubts]


@dataclass(frozen=True)
class Weighed:
    record: ComparisonRecord
    evidence: Evidence
    judgement: Judgement
    pairs: Mapping[Role, pl.DataFrame]


def check_criteria(criteria: Criteria, scoring: Scoring) -> None:
    """Refuse criteria that these columns cannot answer."""
    if criteria.rule != "standard":
        raise InputError("the paper rule needs a simulator's two worlds; use the standard rule")
    criteria.check(MEASURES)
    if criteria.measure == "defeats_saved" and scoring.column("baseline", "failed") is None:
        raise InputError("the measure defeats_saved counts failures; name the failure columns")
    if criteria.goal == "cheaper" and scoring.column("baseline", "cost") is None:
        raise InputError("the goal cheaper needs costs; name the cost columns")
    if criteria.cost_unit or criteria.cost_basis == "per_decision":
        raise InputError("a table's cost is the total of its cost columns; remove cost_unit and cost_basis")


def read_tables(
    sources: Mapping[Role, Sequence[Source]], systems: Mapping[Side, str], scoring: Scoring
) -> Tables:
    if len(set(map(len, sources.values()))) > 1 and systems["baseline"] == systems["candidate"]:
        raise InputError("each system has a table of its own, so the replay needs as many; give both")
    items = {role: read_items(each, systems, scoring) for role, each in sources.items()}
    if len({each.by_file for each in items.values()}) > 1:
        raise InputError(
            "only one of the first table and the replay is a folder of several files, so their items cannot "
            "be shown to differ; give both in the same way"
        )
    if all(each.cluster for each in items.values()):
        scoring = scoring.model_copy(update={"cluster": items["design"].cluster})
    if len(items) > 1 and not (scoring.id or scoring.cluster):
        raise InputError("a replay has to be shown to hold other items; name an id or a cluster column")
    files = {
        role: [Path(s).name if is_path(s) else "a frame" for s in each] for role, each in sources.items()
    }
    names = dict(systems)
    if len(files["design"]) == 2 and names["baseline"] == names["candidate"]:
        places = files["design"] if len(set(files["design"])) == 2 else ["first table", "second table"]
        names = {side: f"{name} ({place})" for (side, name), place in zip(names.items(), places, strict=True)}
    return Tables(names, scoring, {role: " and ".join(each) for role, each in files.items()}, items)


def weigh(
    tables: Tables,
    asked: Criteria,
    defaults: Mapping[str, str] | None = None,
    informing: Callable[[Evidence], Evidence] = lambda evidence: evidence,
) -> Weighed:
    """Judge the tables. A slice gives its registered `defaults`, and the ledger's facts by `informing`."""
    criteria, guards = asked.settled(defaults or asked.defaults(MEASURES)), MEASURES.guards_of(asked.measure)

    def judged(reading: Interpretation, *doubts: str) -> Weighed:
        pairs = {role: decide(each, reading.scoring) for role, each in reading.rows.items()}
        record, evidence = _add_up(tables, pairs, criteria, guards)
        evidence = informing(replace(evidence, doubts=doubts))
        said = judge(evidence, criteria)
        # The other gates that do not apply belong to games and ledgers, and would only puzzle.
        gates = tuple(each for each in said.gates if each.status != "not applicable" or each.name == "Cost")
        return Weighed(record, evidence, replace(said, gates=gates, finding=opening(record)), pairs)

    asked_for = Interpretation({role: each.rows for role, each in tables.items.items()}, tables.scoring)
    found = judged(asked_for, *tables.doubts)
    if (verdict := found.judgement.verdict) == "INCONCLUSIVE":
        return found
    assert criteria.measure
    groupings = {role: each.groupings for role, each in tables.items.items()}
    for other in other_readings(asked_for, groupings, found.pairs, criteria.measure, verdict == "REJECT"):
        if judged(other).judgement.verdict != verdict:
            return judged(asked_for, other.doubt)
    return found


def _add_up(
    tables: Tables, pairs: Mapping[Role, pl.DataFrame], criteria: Criteria, guards: Sequence[str]
) -> tuple[ComparisonRecord, Evidence]:
    counted = {role: numbered(each) for role, each in pairs.items()}
    results = [_result(tables, role, pairs[role], counted[role], criteria) for role in pairs]
    shared = shared_labels(pairs["design"], pairs["independent"]) if "independent" in pairs else {}
    record = ComparisonRecord(
        baseline=tables.names["baseline"],
        candidate=tables.names["candidate"],
        scoring=tables.scoring,
        criteria=criteria,
        trials_digest=digest([each.trials_digest for each in results]),
        results=results,
        warnings=[],
    )
    places = [f"in {record.label(each)}" for each in results]
    warnings = [
        *(note for each in tables.items.values() for note in each.notes),
        *_unclustered(tables.scoring),
        *(_not_distinct(label, names) for label, names in shared.items()),
        *(weighting(each, f"In {record.label(each)}", TERMS) for each in results),
    ]
    runs = (
        replace(run_of(counted[each.role], each, place, guards), baseline_failures=None)
        for each, place in zip(results, places, strict=True)
    )
    overlap = max(map(len, shared.values()), default=0)
    evidence = Evidence(Cell(*runs), shared_snapshots=overlap, has_ledger=False, terms=TERMS)
    return record.model_copy(update={"warnings": list(filter(None, warnings))}), evidence


def _result(
    tables: Tables, role: Role, pairs: pl.DataFrame, counted: pl.DataFrame, criteria: Criteria
) -> TableResult:
    clusters = (
        by_cluster(pairs).select("cluster", "pairs", "mean_difference").sort("mean_difference", "cluster")
    )
    if clusters.height > 2 * _AT_EACH_END:
        clusters = pl.concat([clusters.head(_AT_EACH_END), clusters.tail(_AT_EACH_END)])
    assert criteria.measure
    summary = summarize_scores(counted, criteria.measure, tables.scoring.lower_is_better)
    return TableResult(
        **dict(summary)
        | {"trials_digest": rows_digest(tables.items[role].as_written), "match": match_in(counted)},
        left_out=tables.items[role].left_out,
        role=role,
        source=tables.sources[role],
        extremes=[ClusterMean(**row) for row in clusters.iter_rows(named=True)],
    )


def _unclustered(scoring: Scoring) -> list[str]:
    warning = (
        "No cluster column was named, so rows count as independent. If some share a source, a subject or a "
        "seed, the p-values are too small and the intervals too narrow."
    )
    return [] if scoring.cluster or scoring.independent else [warning]


def _not_distinct(label: str, names: pl.Series) -> str:
    return (
        f"The replay shares {label} {named(names)} with the first table. A replay needs other items; only if "
        "these really are others, give them other names."
    )
