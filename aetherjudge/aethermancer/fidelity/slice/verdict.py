"""The verdict of a fidelity study, from its cross-checks alone."""

from aetherjudge.aethermancer.fidelity.crosscheck import TIER_1_TARGET, Crosscheck
from aetherjudge.aethermancer.fidelity.slice.record import Check, FidelityRecord, Stage
from aetherjudge.judge.verdict import Gate, Judgement
from aetherjudge.report.markup import count

LEAST_JUDGED = 0.95


def is_closed(first: Crosscheck, last: Crosscheck, cleared: int | None) -> bool | None:
    """None if nothing drifted. A second check that can judge none of the drifting frames closes nothing."""
    return last.verdict == "EXONERATE" and bool(cleared) if first.drifts or last.drifts else None


def judge_fidelity(record: FidelityRecord) -> Judgement:
    gates = tuple(clause for stage, check in record.checks.items() for clause in _clauses(stage, check))
    grounds = [_drifts(stage, check).finding for stage, check in record.checks.items()]
    if record.cleared is not None and record.first.drifts:
        drifted = count(len(record.first.drifts), "frame")
        grounds.append(f"Of {drifted} that drifted, the fixed simulator explains {record.cleared}.")
        closing = Gate.of(
            "Closed",
            "No drift is left, and drifting frames are explained",
            record.closed,
            grounds[-1],
        )
        gates += (closing,)
    if record.closed is not None:
        worst = min(check.severity for check in record.checks.values() if check.severity)
        named = (
            (record.first if record.closed or not record.last.drifts else record.last).drifting[0].mechanic
        )
        fate = "The fix closes it." if record.closed else "It is still open."
        conclusion = (
            f"The simulator drifts from the {record.first.provenance} capture, "
            f"most likely in “{named}”. {fate}"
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
    else:
        conclusion = "The simulator agrees with every judged frame of the live capture."
        return Judgement("OK", ("EXONERATE",), (conclusion, *grounds), gates)
    return Judgement("INCONCLUSIVE", (), (conclusion, *grounds), gates)


def _drifts(stage: Stage, check: Check) -> Gate:
    when = "The simulator" if stage == "as it stands" else f"{stage.capitalize()} the fix, the simulator"
    worst = f", at worst {check.severity}" if check.severity else ""
    finding = (
        f"{when} drifts in {len(check.drifts) or 'none'} of {count(check.judged, 'judged frame')}{worst}. "
        f"Frames not judged: {check.frames - check.judged or 'none'}."
    )
    holds = not check.drifts if check.judged else None
    return Gate.of(f"No drift ({stage})", "Some legal roll explains every judged frame", holds, finding)


def _clauses(stage: Stage, check: Check) -> tuple[Gate, Gate]:
    accuracy = (
        "No figure was compared." if check.tier_1_accuracy is None else f"{check.tier_1_accuracy:.2%} agree."
    )
    requirement = f"{TIER_1_TARGET:.0%} of HP, Shield, existence and death figures agree"
    return _drifts(stage, check), Gate.of(f"Tier 1 ({stage})", requirement, check.tier_1_met, accuracy)
