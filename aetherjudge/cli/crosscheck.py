"""`aetherjudge crosscheck`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aetherjudge.cli.options import ContentOption
from aetherjudge.cli.output import JsonOption, show, table
from aetherjudge.cli.workspace import workspace
from aetherjudge.io.errors import InputError

if TYPE_CHECKING:
    from aetherjudge.aethermancer.fidelity.crosscheck import Crosscheck

_MOST_DIFFERENCES = 6


def crosscheck(
    capture: Annotated[
        Path,
        typer.Argument(help="A recording's id or folder, or a JSONL file of (state, moves, next state)."),
    ],
    rules: Annotated[
        str | None, typer.Option(help="A preset or a rules file. By default a recording's own, or `game`.")
    ] = None,
    content: ContentOption = None,
    tolerance: Annotated[
        list[str] | None,
        typer.Option(metavar="MECHANIC=N", help="Let a mechanic be off by N; repeat for more."),
    ] = None,
    budget: Annotated[int, typer.Option(min=1, help="Combinations of rolls to try for a frame.")] = 2000,
    record: Annotated[
        bool, typer.Option("--record", help="Open this capture's P0 and P1 drifts, and close those now gone.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Replay a recorded game in the simulator, and report where they differ. Any verdict exits 0."""
    from aetherjudge.aethermancer.fidelity import crosscheck as checking
    from aetherjudge.aethermancer.fidelity.open_drifts import record_drifts
    from aetherjudge.aethermancer.game import Aethermancer
    from aetherjudge.aethermancer.live.recording.folder import find_capture

    tolerances = dict(map(_tolerance, tolerance or ()))
    frames, rules, content = find_capture(capture, rules, content, workspace())
    result = checking.crosscheck(frames, Aethermancer(rules, content), tolerances, budget, progress=True)
    if record:
        record_drifts(workspace(), result)
    show(result.model_dump(mode="json"), _text(result, record), as_json=as_json)


def _tolerance(text: str) -> tuple[str, int]:
    mechanic, _, units = text.rpartition("=")
    if not units.strip().isdecimal():
        raise InputError(f"--tolerance {text!r}: write a mechanic and a whole number, as in burn=1")
    return mechanic.strip(), int(units)


def _text(result: "Crosscheck", recorded: bool) -> str:
    lines = [f"{result.capture} ({result.provenance}): {result.verdict} {result.severity or ''}".strip()]
    if result.provenance != "live":
        lines.append("This capture is a stand-in, so it says nothing about the real game.")
    lines.append(f"Frames: {result.judged} judged, {result.frames - result.judged} not judged.")
    lines += [f"  {count}: {reason}" for reason, count in result.unjudged.items()]
    if result.verdict == "INCONCLUSIVE" and result.judged:
        lines.append(
            "No drift is shown. Where perks are hidden, as in a recording, no result is better, and more "
            "fights make it surer. If frames had too many rolls to try, raise --budget."
        )
    if result.within_tolerance:
        lines.append(f"Frames that differ within tolerance: {result.within_tolerance}.")
    if result.tier_1_accuracy is not None:
        lines.append(
            f"Tier 1 accuracy (HP, Shield, existence, death): {result.tier_1_accuracy:.2%}, "
            f"{'at or over' if result.tier_1_met else 'under'} the target of 95%."
        )
    if not result.traces_judged:
        lines.append("P2 cannot be observed: no judged frame has an event trace.")
    drifting = [each for each in result.mechanics if each.example]
    if drifting:
        rows = [(each.mechanic, each.severity, each.drifts, each.frames) for each in drifting]
        lines += [
            "",
            table(("most likely at fault", "severity", "drifting frames", "frames that used it"), rows),
        ]
    for example in (each.example for each in drifting if each.example):
        lines += ["", f"Smallest example for {example.mechanic}: line {example.line}, round {example.round}"]
        lines += [f"  moves: {', '.join(example.moves)}"]
        lines += [f"  {difference}" for difference in example.differences[:_MOST_DIFFERENCES]]
    untested = [each.mechanic for each in result.mechanics if each.status == "untested"]
    lines.append("")
    for status in ("EXONERATE", "INCONCLUSIVE"):
        if count := sum(each.status == status for each in result.mechanics):
            lines.append(f"{status}: {count} mechanics, actions and traits (--json lists them).")
    lines += [f"untested: {', '.join(untested)}"] if untested else []
    if not recorded and result.severity in ("P0", "P1"):
        lines.append("Add --record to make slices treat the snapshots that use these mechanics as suspect.")
    return "\n".join(lines)
