"""Running a fidelity study. The cross-check gets a capture and a simulator, and no word of what differs."""

from dataclasses import dataclass
from pathlib import Path

from aetherjudge.aethermancer.fidelity.capture import Capture, read_capture, write_capture
from aetherjudge.aethermancer.fidelity.crosscheck import Crosscheck, crosscheck
from aetherjudge.aethermancer.fidelity.open_drifts import record_drifts
from aetherjudge.aethermancer.fidelity.slice.bench import BeforeAndAfter
from aetherjudge.aethermancer.fidelity.slice.plan import FidelityPlan
from aetherjudge.aethermancer.fidelity.slice.record import Check, FidelityRecord, Stage
from aetherjudge.aethermancer.fidelity.slice.sections import Details, caveats, headlines, sections
from aetherjudge.aethermancer.fidelity.slice.verdict import is_closed, judge_fidelity
from aetherjudge.aethermancer.fidelity.standin import standin_capture
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.study.identity import identify_corpus
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions

CAPTURES = Path(".cache/captures")


@dataclass(frozen=True)
class Prepared:
    plan: FidelityPlan
    workspace: Path
    is_draft: bool
    before: Aethermancer
    after: Aethermancer
    recorded: Capture | None
    """None if the slice plays a stand-in."""
    bench: BeforeAndAfter | None


def prepare(plan: FidelityPlan, workspace: Path, options: RunOptions) -> Registration[Prepared]:
    fixed = plan.game_spec(workspace)
    try:
        faulty = plan.game_spec(workspace, plan.before)
    except InputError as error:
        raise InputError(f"before: {error}") from error
    if plan.before is not None and faulty == fixed:
        raise InputError("before: these are the slice's own rules; change a switch, or remove it")
    recorded = None if plan.capture is None else read_capture(workspace / plan.capture)
    before, after = Aethermancer(**faulty.options), Aethermancer(**fixed.options)
    bench = BeforeAndAfter(plan.bench, plan.benches(workspace), options) if plan.bench else None
    fingerprints = after.fingerprints() | {"rules before the fix": before.rules.fingerprint}
    fingerprints |= {"capture": recorded.digest} if recorded else {}
    return Registration(
        Prepared(plan, workspace, options.draft, before, after, recorded, bench),
        fingerprints,
        corpora={"design": identify_corpus(bench.corpus)} if bench else {},
    )


def run(registration: Registration[Prepared], history: History, folder: Path) -> Result[Details]:
    prepared = registration.prepared
    plan, before, after = prepared.plan, prepared.before, prepared.after
    capture, path = _capture(prepared)
    first = last = crosscheck(capture, before, progress=True)
    checks: dict[Stage, Crosscheck] = {"as it stands": first}
    cleared = None
    if plan.before is not None:
        last = crosscheck(capture, after, progress=True)
        checks, cleared = {"before": first, "after": last}, _cleared(capture, first, after)
    was, now = (each.rules.model_dump(mode="json") for each in (before, after))
    record = FidelityRecord(
        rules=plan.rules,
        content=plan.content,
        fix={name: (was[name], now[name]) for name in now if was[name] != now[name]},
        capture=path,
        generated=prepared.recorded is None,
        checks={stage: Check.of(each, after.content) for stage, each in checks.items()},
        cleared=cleared,
        closed=is_closed(first, last, cleared),
        bench=prepared.bench.run(folder) if prepared.bench else None,
    )
    # A closed slice, run again, must not reopen a drift that a later one closed.
    if prepared.recorded and not (prepared.is_draft or history.is_closed):
        record_drifts(prepared.workspace, last)
    benches = list(record.bench.results.values()) if record.bench else []
    drifts = [[drift.model_dump(mode="json") for drift in each.drifts] for each in checks.values()]
    stamps = {
        "trials_digest": digest([capture.digest, drifts, [each.trials_digest for each in benches]]),
        "fingerprints": after.fingerprints()
        | {"capture": capture.digest}
        | (dict(benches[-1].fingerprints) if benches else {}),
    }
    return Result(
        judge_fidelity(record),
        record.model_dump(mode="json") | stamps,
        (record, plan.bench.published if plan.bench else None),
        caveats(record),
        headlines=headlines(record),
        work={count: sum(getattr(each.pairs, count) for each in benches) for count in ("played", "reused")},
    )


KIND = Kind(FidelityPlan, prepare, run, sections, lambda plan, workspace: plan.benches(workspace)[::-1])


def _capture(prepared: Prepared) -> tuple[Capture, str]:
    """With its path from the workspace. A stand-in is filed too, so that a line can be looked up."""
    if prepared.recorded:
        return prepared.recorded, str(prepared.plan.capture)
    standin = prepared.plan.standin
    assert standin is not None
    capture = standin_capture(prepared.after, standin.seed, standin.rounds, standin.traces)
    path = CAPTURES / f"{capture.digest[:12]}.jsonl"
    write_capture(prepared.workspace / path, capture)
    return capture, path.as_posix()


def _cleared(capture: Capture, first: Crosscheck, fixed: Aethermancer) -> int:
    """How many drifting frames the fix explains. One that merely goes unjudged is not among them."""
    lines = {drift.line for drift in first.drifts}
    frames = [frame for frame, line in zip(capture.frames, capture.lines, strict=True) if line in lines]
    again = crosscheck(Capture.of(capture.name, frames), fixed)
    return again.judged - len(again.drifts)
