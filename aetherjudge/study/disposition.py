"""The kind of slice that plays nothing: it archives an earlier slice's engine, or promotes it by path E."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import Field, StrictInt

from aetherjudge.bench.inputs import as_now
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.judge.disposition import PathE, Replayed, archive, path_e
from aetherjudge.judge.ledger.events import Closed, EngineId, Surface
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.judge.verdict import Judgement, with_tags
from aetherjudge.report import banners
from aetherjudge.report.folder import LONE_CELL, REPORT_FILE, last_verdict, report_folder
from aetherjudge.report.markup import PARTS, listed, prose, stack
from aetherjudge.report.page import Sections
from aetherjudge.study.game import registered_spec
from aetherjudge.study.identity import identify_engine, recognised, recorded_inputs
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions
from aetherjudge.study.lookup import identity_of
from aetherjudge.study.plan import Settings, SlicePlan


class PathERequest(Settings):
    surface: Surface
    engine: str
    users: StrictInt = Field(ge=1)
    constraints: str
    latency_budget_ms: float = Field(gt=0)
    reason: str


class DispositionPlan(SlicePlan):
    may_freeze = True

    of: str
    """The earlier slice, whose engine is to be archived or promoted."""
    path_e: PathERequest | None = None
    """If None, the slice asks whether to archive the engine."""
    published: str | None = None
    """Someone else's verdict, to show beside ours."""


@dataclass(frozen=True)
class Earlier:
    """What was read of the earlier slice that `DispositionPlan.of` names."""

    plan: DispositionPlan
    closed: Closed
    engine: EngineId
    same_engine: bool
    """Whether that engine still has the fingerprint that was judged."""
    report: dict[str, Any]
    """Its verdict.json. It is empty unless that holds the recorded result."""
    caveat: str


def prepare(plan: DispositionPlan, workspace: Path, options: RunOptions) -> Registration[Earlier]:
    ledger = read_ledger(workspace)
    closed, registered = ledger.verdict(plan.of), ledger.registration(plan.of)
    if not (closed and registered):
        raise InputError(f"of: slice {plan.of} has no verdict yet; run it first")
    if not (closed.candidate and closed.benched and closed.game):
        raise InputError(
            f"of: slice {plan.of} benched no candidate; name the slice of the independent replay"
        )
    manifests = [find_corpus(each.id, workspace).manifest for each in registered.corpora.values()]
    engine, game = closed.candidate, registered_spec(workspace, registered, closed.game)
    if engine.spec.is_program:
        # This slice names no command, so the program's files must tell.
        then = recorded_inputs(ledger).get(engine.fingerprint, {})
        fingerprint = engine.fingerprint if (now := as_now(then, workspace)) == then else digest(now)
    else:
        identity = identity_of(engine.spec, game, workspace, "of")
        today, _ = recognised(identify_engine(engine.key, engine.spec, identity), identity, ledger, workspace)
        fingerprint = (engine if today.may_be(engine) else today).fingerprint
    report = last_verdict(report_folder(workspace, plan.of))
    report = report if report.get("trials_digest") == closed.trials_digest else {}
    corpora = " and ".join(f"{each.id} ({each.provenance})" for each in manifests)
    caveat = " ".join((f"Slice {closed.slice} was played on {corpora}.", *game.profile.caveats))
    return Registration(
        Earlier(plan, closed, engine, fingerprint == engine.fingerprint, report, caveat),
        {"candidate": fingerprint},
        closed.game,
        subjects=(engine,),
        baseline=closed.baseline,
        surface=plan.path_e.surface if plan.path_e else "bench",
        champion=closed.champion,
        disposes_of=closed.slice,
    )


def run(registration: Registration[Earlier], history: History, folder: Path) -> Result[Earlier]:
    earlier, ledger, game = registration.prepared, history.ledger, str(registration.game)
    closed, key = earlier.closed, earlier.engine.key
    burn = ledger.burned(earlier.engine, game)
    replayed = Replayed(
        slice=closed.slice,
        engine=key,
        verdict=closed.verdict,
        tags=closed.tags,
        superseded=bool(ledger.superseded(closed.slice) or ledger.fallen(closed.slice)),
        burned_by=burn.slice if burn else None,
        cost_gate=closed.figures.get("cost_gate"),
        p95_ms=closed.figures.get("p95_ms"),
    )
    if request := earlier.plan.path_e:
        asked = PathE(
            **dict(request), same_engine=earlier.same_engine, bench_kind=ledger.status(key, "bench", game)
        )
        judgement = path_e(replayed, asked)
    else:
        judgement = archive(replayed)
    record = {"of": closed.slice, "candidate": key, "trials_digest": digest([closed.trials_digest])}
    finding = _finding(judgement, replayed, earlier)
    return Result(replace(judgement, finding=finding), record, earlier, [earlier.caveat])


def sections(result: Result[Earlier]) -> Sections:
    earlier, judgement = result.details, result.judgement
    closed, published = earlier.closed, earlier.plan.published
    setup = stack(
        prose(
            f"This slice plays nothing. It rests on slice {closed.slice}, which recorded the figures below. "
            "Defeats are the candidate's less the baseline's."
        ),
        listed(line.removeprefix(f"{LONE_CELL}, ") for line in closed.evidence),
        prose(
            " ".join(earlier.report.get("reasons", ())) if "today" not in earlier.report else "",
            PARTS.link(f"The report of slice {closed.slice}", f"../slice-{closed.slice}/{REPORT_FILE}"),
        ),
    )
    beside = {}
    if published and judgement:
        relation = "is the same as" if judgement.verdict == published else "differs from"
        beside["Beside the published figures"] = (
            f"Our verdict, {judgement.verdict}, {relation} the published {published}, which followed "
            "from a replay on other corpora, in another simulator."
        )
    return Sections(beside, setup, earlier.report.get("finding", ""), gate_banner=banners.DISPOSITION)


KIND = Kind(DispositionPlan, prepare, run, sections)


def _finding(judgement: Judgement, replayed: Replayed, earlier: Earlier) -> str:
    """The answer to this slice's own question, and why."""
    request, granted = earlier.plan.path_e, judgement.verdict in ("OK", "ARCHIVE")
    if request:
        answer = f"may {'' if granted else 'not '}run on the {request.surface} with the cost gate suspended"
    else:
        answer = "is archived as an offline oracle" if granted else "is not archived"
    failed = [each for each in judgement.gates if each.failed]
    if granted:
        why = f"slice {replayed.slice} recorded a confirmed lead, at too high a cost"
    elif replayed.burned_by:
        why = (
            "that takes a confirmed lead that failed on cost alone, and slice "
            f"{replayed.burned_by} rejected this engine"
        )
    elif judgement.gates[0].failed:
        why = (
            "that takes a confirmed lead that failed on cost alone, and none stands in slice "
            f"{replayed.slice}"
        )
    else:
        why = f"its lead is confirmed, but it fails {len(failed)} of path E's conditions"
    told = f"{replayed.engine} {answer}: {why}."
    if today := earlier.report.get("today"):
        told += (
            f" Slice {replayed.slice}'s recorded verdict stands, though today's judge gives the same trials "
            f"{with_tags(today['verdict'], today['tags'])}."
        )
    return told
