"""Prepare, run and judge a fidelity study. The cross-check is not told which rule was changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from aetherjudge.aethermancer.fidelity.capture import Capture, read_capture, write_capture
from aetherjudge.aethermancer.fidelity.crosscheck import (
    TIER_1_TARGET,
    Crosscheck,
    crosscheck,
    explains_enough,
)
from aetherjudge.aethermancer.fidelity.open_drifts import record_drifts
from aetherjudge.aethermancer.fidelity.slice.checks import CHECKS_FILE, first_frames, run_checks
from aetherjudge.aethermancer.fidelity.slice.plan import FidelityPlan, FixBench
from aetherjudge.aethermancer.fidelity.slice.record import CheckSummary, FidelityRecord, FixEffect, Stage
from aetherjudge.aethermancer.fidelity.slice.sections import Details, caveats, finding, headlines, sections
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.bench.dispatch import open_executor
from aetherjudge.bench.plan import SIDES
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.judge.verdict import Gate, Judgement
from aetherjudge.report.folder import write_parquet
from aetherjudge.report.markup import count
from aetherjudge.study.identity import identify_corpus
from aetherjudge.study.kind import History, Kind, Registration, ReportedBench, Result, RunOptions
from aetherjudge.study.lookup import reranks
from aetherjudge.study.paired.record import CorpusFacts, write_trials
from aetherjudge.study.resolved import ResolvedPlan


class BeforeAndAfter:
    """One bench, played under the rules before the fix and under those after it."""

    def __init__(self, bench: FixBench, stages: Sequence[ResolvedPlan], options: RunOptions) -> None:
        self._bench, self._stages, self._options, after = bench, stages, options, stages[-1]
        after.check_design("bench.corpus")
        self.corpus = after.corpus
        self._reranks_baseline = reranks(
            after.identity("candidate", "bench.candidate"), after.identity("baseline", "bench.baseline")
        )

    def run(self, folder: Path) -> FixEffect:
        with open_executor(self._options.workers, self._options.scheduler) as pool:
            results = {
                each.cell: each.play(pool, self._options.fresh, progress=each.cell) for each in self._stages
            }
        frames = [
            each.pairs.select(pl.lit(stage).alias("stage"), pl.all()) for stage, each in results.items()
        ]
        write_trials(folder, pl.concat(frames, how="diagonal_relaxed"))

        def changed(column: str) -> int:
            was, now = (each.select(f"{side}_{column}" for side in SIDES).rows() for each in frames)
            return sum(one != other for one, other in zip(was, now, strict=True))

        settings = ", ".join(f"{name}={value}" for name, value in self._bench.candidate_parameters.items())
        return FixEffect(
            baseline=self._bench.baseline,
            candidate=self._bench.candidate + (f" ({settings})" if settings else ""),
            reranks_baseline=self._reranks_baseline,
            corpus=CorpusFacts.of(self.corpus.manifest),
            world=self._bench.world,
            pairs_with_other_moves=changed("moves"),
            pairs_with_other_outcome=changed("outcome"),
            results={stage: each.summary for stage, each in results.items()},
        )


CAPTURES = Path(".cache/captures")


@dataclass(frozen=True)
class FidelityInputs:
    plan: FidelityPlan
    workspace: Path
    is_draft: bool
    before: Aethermancer
    after: Aethermancer
    recorded: Capture | None
    """None if the slice plays a stand-in."""
    bench: BeforeAndAfter | None


def prepare(plan: FidelityPlan, workspace: Path, options: RunOptions) -> Registration[FidelityInputs]:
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
        FidelityInputs(plan, workspace, options.draft, before, after, recorded, bench),
        fingerprints,
        corpora={"design": identify_corpus(bench.corpus)} if bench else {},
    )


def run(registration: Registration[FidelityInputs], history: History, folder: Path) -> Result[Details]:
    prepared = registration.prepared
    plan, before, after = prepared.plan, prepared.before, prepared.after
    capture, path = _capture(prepared)
    checks, rows = run_checks(capture, None if plan.before is None else before, after)
    write_parquet(folder / CHECKS_FILE, rows)
    first, last = next(iter(checks.values())), next(reversed(checks.values()))
    cleared = None if plan.before is None else _cleared(capture, first, after)
    was, now = (each.rules.model_dump(mode="json") for each in (before, after))
    record = FidelityRecord(
        rules=plan.rules,
        content=plan.content,
        fix={name: (was[name], now[name]) for name in now if was[name] != now[name]},
        capture=path,
        generated=prepared.recorded is None,
        checks={stage: CheckSummary.of(each, after.content) for stage, each in checks.items()},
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
        replace(judge_fidelity(record), finding=finding(record)),
        record.model_dump(mode="json") | stamps,
        (record, plan.bench.published if plan.bench else None),
        caveats(record),
        headlines=headlines(record),
        work={count: sum(getattr(each.pairs, count) for each in benches) for count in ("played", "reused")},
    )


def _reported(folder: Path) -> list[ReportedBench]:
    bench = FidelityRecord.read(folder).bench
    stages = reversed(bench.results.items()) if bench else ()
    return [ReportedBench(stage, "design", each.trials_digest, {"stage": stage}) for stage, each in stages]


KIND = Kind(
    FidelityPlan,
    prepare,
    run,
    sections,
    benches=lambda plan, workspace: plan.benches(workspace)[::-1],
    reported=_reported,
    views="aetherjudge.aethermancer.fidelity.slice.figures",
)


def _capture(prepared: FidelityInputs) -> tuple[Capture, str]:
    """With its path from the workspace. A stand-in is filed too, so that a line can be looked up."""
    if prepared.recorded:
        return prepared.recorded, str(prepared.plan.capture)
    capture = first_frames(prepared.plan, prepared.workspace)
    path = CAPTURES / f"{capture.digest[:12]}.jsonl"
    write_capture(prepared.workspace / path, capture)
    return capture, path.as_posix()


def _cleared(capture: Capture, first: Crosscheck, fixed: Aethermancer) -> int:
    """How many drifting frames the fix explains. One that merely goes unjudged is not among them."""
    lines = {drift.line for drift in first.drifts}
    frames = [frame for frame, line in zip(capture.frames, capture.lines, strict=True) if line in lines]
    again = crosscheck(Capture.of(capture.name, frames), fixed)
    return again.judged - len(again.drifts)


LEAST_JUDGED = 0.95


def is_closed(first: Crosscheck, last: Crosscheck, cleared: int | None) -> bool | None:
    """None if nothing drifted. A second check that can judge none of the drifting frames closes nothing."""
    if not (first.drifts or last.drifts):
        return None
    return bool(cleared) and not last.drifts and explains_enough(last.judged, last.unjudged)


def judge_fidelity(record: FidelityRecord) -> Judgement:
    """The verdict rests on the cross-checks alone, never on the bench."""
    gates = tuple(gate for stage, check in record.checks.items() for gate in _gates(stage, check))
    grounds = [_drifts(stage, check).finding for stage, check in record.checks.items()]
    if record.cleared is not None and record.first.drifts:
        drifted = count(len(record.first.drifts), "frame")
        rest = ""
        if record.closed and (unjudged := len(record.first.drifts) - record.cleared):
            rest = f", and cannot judge {unjudged}"
        grounds.append(f"Of {drifted} that drifted, the fixed simulator explains {record.cleared}{rest}.")
        closing = Gate.of(
            "Closed",
            "No drift is left, and drifting frames are explained",
            record.closed,
            grounds[-1],
        )
        gates += (closing,)
    if record.closed is not None:
        worst = min(check.severity for check in record.checks.values() if check.severity)
        named = record.blaming.drifting[0].mechanic
        fate = "The fix closes it." if record.closed else "It is still open."
        conclusion = (
            f"The simulator {'drifted' if record.closed else 'drifts'} from the {record.first.provenance} "
            f"capture, most likely in “{named}”. {fate}"
        )
        return Judgement(
            "DRIFT", (worst, "CLOSED" if record.closed else "OPEN"), (conclusion, *grounds), gates
        )
    # A frame that differs is the likelier to go unjudged, so many of those could hide a drift.
    if any(check.judged < LEAST_JUDGED * check.frames for check in record.checks.values()):
        conclusion = f"No drift was found, but under {LEAST_JUDGED:.0%} of the frames could be judged."
    elif record.fix:
        conclusion = "No judged frame tells the two sets of rules apart; a longer capture might."
    elif record.last.provenance != "live":
        conclusion = "No drift was found, but a stand-in capture is no evidence about the game."
    elif record.last.verdict != "EXONERATE":
        conclusion = "No drift was found, but the capture hides perks, and a wrong rule can pass for one."
    else:
        conclusion = "The simulator agrees with every judged frame of the live capture."
        return Judgement("OK", ("EXONERATE",), (conclusion, *grounds), gates)
    return Judgement("INCONCLUSIVE", (), (conclusion, *grounds), gates)


def _drifts(stage: Stage, check: CheckSummary) -> Gate:
    when = "The simulator" if stage == "as it stands" else f"{stage.capitalize()} the fix, the simulator"
    worst = f", at worst {check.severity}" if check.severity else ""
    told = (
        f"{when} drifts in {len(check.drifts) or 'none'} of {count(check.judged, 'judged frame')}{worst}. "
        f"Frames not judged: {check.frames - check.judged or 'none'}."
    )
    holds = not check.drifts if check.judged else None
    return Gate.of(f"No drift ({stage})", "Some legal roll explains every judged frame", holds, told)


def _gates(stage: Stage, check: CheckSummary) -> tuple[Gate, Gate]:
    accuracy = (
        "No figure was compared." if check.tier_1_accuracy is None else f"{check.tier_1_accuracy:.2%} agree."
    )
    requirement = f"{TIER_1_TARGET:.0%} of HP, Shield, existence and death figures agree"
    return _drifts(stage, check), Gate.of(f"Tier 1 ({stage})", requirement, check.tier_1_met, accuracy)
