"""The kind of slice that judges tables of results, on the ledger's record."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from aetherjudge.io.errors import InputError
from aetherjudge.judge.evidence import Evidence, Terms
from aetherjudge.judge.ladder import to_pool
from aetherjudge.judge.ledger.events import OUTSIDE_RESULTS, Look
from aetherjudge.report.page import Sections
from aetherjudge.study.compare.judging import MEASURES, Tables, read_tables, weigh
from aetherjudge.study.compare.record import ComparisonRecord
from aetherjudge.study.compare.sections import comparison_sections, headline
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions
from aetherjudge.study.results.identity import data_fingerprints, identify_system, identify_table
from aetherjudge.study.results.plan import ResultsPlan

_REPLAY_DATA = "data in the independent table"


Prepared = tuple[ResultsPlan, Tables]


def prepare(plan: ResultsPlan, workspace: Path, options: RunOptions) -> Registration[Prepared]:
    read = read_tables(plan.paths(workspace, draft=options.draft), plan.systems, plan.scoring)
    written = {role: each.as_written for role, each in read.items.items()}
    return Registration(
        (plan, replace(read, names=plan.keys)),
        data_fingerprints(written),
        OUTSIDE_RESULTS,
        corpora={role: identify_table(role, read.sources[role], pairs) for role, pairs in written.items()},
        subjects=(identify_system(plan.keys["candidate"]),),
        baseline=identify_system(plan.keys["baseline"]),
        surface="bench",
        defaults=plan.criteria.defaults(MEASURES),
        check=_consult,
    )


def _consult(history: History) -> list[str]:
    (plan, tables), (candidate,) = history.registration.prepared, history.registration.subjects
    # A slice that was registered before such a fault could be seen keeps its record, and is told why.
    if tables.doubts and not history.ledger.registration(history.slice_id):
        raise InputError(tables.doubts[0])
    burn = history.ledger.burned(candidate, OUTSIDE_RESULTS)
    if burn and burn.slice not in (*plan.follows, plan.repeats):
        raise InputError(
            f"candidate: slice {burn.slice} rejected {candidate.key!r}, so it can never be "
            "promoted. Give a changed system a new `key`; or, to study this one further, add "
            f'follows = ["{burn.slice}"]'
        )
    warnings = []
    if why := _why_spent(history):
        warnings.append(
            f"The independent table can reject this candidate but not promote it: {why}. Run both "
            "systems on new items, with ids and clusters of their own."
        )
    return warnings + history.on_replays(plan.criteria.rule)


def run(registration: Registration[Prepared], history: History, folder: Path) -> Result[ComparisonRecord]:
    plan, tables = registration.prepared
    if history.changed:
        # No verdict is possible, so nothing of the replay is shown, and it is not spent.
        tables = replace(tables, items={"design": tables.items["design"]})
    elif "independent" in tables.items:
        history.record_look()
    found = weigh(tables, plan.criteria, history.registered.defaults, partial(_informing, history))
    record = found.record
    headlines = tuple(map(headline, record.results))
    return Result(
        found.judgement,
        record.model_dump(mode="json"),
        record,
        record.warnings,
        headlines=(*headlines, *record.warnings),
        evidence=headlines,
        benched=dict.fromkeys(tables.items, registration.subjects[0].fingerprint),
        figures={"cost_gate": plan.criteria.cost_gate},
        replay=to_pool(found.evidence, record.criteria),
    )


def sections(result: Result[ComparisonRecord]) -> Sections:
    return comparison_sections(result.details, is_draft=result.judgement is None)


KIND = Kind(ResultsPlan, prepare, run, sections)


def _informing(history: History, evidence: Evidence) -> Evidence:
    terms = replace(
        evidence.terms, unreplayed="The slice names no independent table.", worst_loss=Terms.worst_loss
    )
    return replace(history.informing(evidence), spent=_why_spent(history) is not None, terms=terms)


def _why_spent(history: History) -> str | None:
    registration, ledger = history.registration, history.ledger
    if (table := registration.corpora.get("independent")) is None:
        return None
    for look in ledger.events(Look):
        if look.by == f"slice {history.slice_id}" or not look.corpus.overlaps(table):
            continue
        then = ledger.registration(look.by.removeprefix("slice "))
        judged = (
            then.fingerprints.get(_REPLAY_DATA)
            if then and registration.subjects[0] in then.subjects
            else None
        )
        if judged not in (None, registration.fingerprints[_REPLAY_DATA]):
            return f"{look.by} judged this candidate on those items, and the data have changed since"
    return history.why_spent()
