"""What an open report of a fidelity study offers: its figures, and its frame of checked frames."""

from collections import Counter
from collections.abc import Sequence

import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from aetherjudge.aethermancer.fidelity.slice.checks import first_frames, run_checks
from aetherjudge.aethermancer.fidelity.slice.plan import FidelityPlan
from aetherjudge.aethermancer.fidelity.slice.record import FidelityRecord
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.workspace import find_workspace, workspace_above
from aetherjudge.io.errors import InputError
from aetherjudge.report import chart as style
from aetherjudge.report.chart import Chart
from aetherjudge.study.reports import Report
from aetherjudge.study.slices import read_slice

_SEVERITIES = {
    "P0": "P0: life, death or a legal move",
    "P1": "P1: a figure",
    "P2": "P2: the events",
    "P3": "P3: cosmetic",
}
_MOST_MECHANICS = 8


def checks(report: Report) -> pl.DataFrame:
    """Each frame is replayed from its own state, so a sample is the first so many frames."""
    workspace, slice_id = workspace_above(report.folder) or find_workspace(), report.record["slice"]
    plan, record = read_slice(workspace, slice_id).plan, FidelityRecord.read(report.folder)
    assert isinstance(plan, FidelityPlan)
    after = Aethermancer(**plan.game_spec(workspace).options)
    before = None if plan.before is None else Aethermancer(**plan.game_spec(workspace, plan.before).options)
    capture = first_frames(plan, workspace, report.sample)
    recorded = first_frames(plan, workspace).digest if plan.capture else record.first.capture_digest
    if (after.fingerprints(), recorded) != (record.last.fingerprints, record.first.capture_digest):
        raise InputError(
            f"slice {slice_id}: its capture, rules or content have changed since its report; restore them, "
            f"or repeat it with `aetherjudge slice rerun {slice_id} --as NEW`"
        )
    report.note_sample(len(capture.frames), record.first.frames, "frame")
    return run_checks(capture, before, after)[1]


def by_mechanic(report: Report) -> Chart:
    record = FidelityRecord.read(report.folder)
    drifting = [each.mechanic for check in (record.blaming, record.first) for each in check.drifting]
    names = list(dict.fromkeys(drifting))[:_MOST_MECHANICS]
    title = f"The drift points to “{names[0]}”" if names else "No mechanic drifts"
    left_out = len(set(drifting)) - len(names)
    more = f" Mechanics left out: {left_out}." if left_out else ""
    caption = f"A drifting frame is charged to the mechanic most likely at fault.{more} {record.provenance}"
    with report.chart("drift-by-mechanic", title, caption, 1.0 + 0.27 * max(1, len(names))) as made:
        for axes, check in zip(_panels(made, record), record.checks.values(), strict=True):
            found = {each.mechanic: each for each in check.drifting}
            counts = [found[name].drifts if name in found else 0 for name in names]
            notes = [
                f"{each.drifts:,}, at worst {each.severity}" if (each := found.get(name)) else "0"
                for name in names
            ]
            _bars(axes, names, counts, notes, record)
    return made


def by_severity(report: Report) -> Chart:
    record = FidelityRecord.read(report.folder)
    worst = min((check.severity for check in record.checks.values() if check.severity), default=None)
    title = f"Drifting frames by severity: the worst is {worst}" if worst else "No frame drifts"
    with report.chart("drift-by-severity", title, record.provenance, 2.0) as made:
        for axes, check in zip(_panels(made, record), record.checks.values(), strict=True):
            counts = [sum(drift.severity == severity for drift in check.drifts) for severity in _SEVERITIES]
            notes = [
                "cannot be observed: no event trace"
                if severity == "P2" and not check.traces_judged
                else f"{number:,}"
                for severity, number in zip(_SEVERITIES, counts, strict=True)
            ]
            _bars(axes, list(_SEVERITIES.values()), counts, notes, record)
    return made


def by_round(report: Report) -> Chart:
    record = FidelityRecord.read(report.folder)
    title = "Judged frames and drifting ones, by round of the combat"
    with report.chart("drift-by-round", title, record.provenance, 2.4) as made:
        for axes, check in zip(_panels(made, record), record.checks.values(), strict=True):
            rounds, drifts = list(check.judged_by_round), Counter(drift.round for drift in check.drifts)
            axes.bar(rounds, list(check.judged_by_round.values()), color=style.PALE)
            axes.bar(rounds, [drifts[number] for number in rounds], color=style.VERMILION)
            for label, colour, height in (("judged", style.MUTED, 0.85), ("drifting", style.VERMILION, 0.73)):
                axes.text(0.95, height, label, color=colour, ha="right", transform=axes.transAxes)
            axes.set(xlabel="Round", ylabel="Frames")
            axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
            axes.label_outer()
    return made


def _panels(made: Chart, record: FidelityRecord) -> list[Axes]:
    panels = made.panel.subplots(1, len(record.checks), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (stage, check) in zip(panels, record.checks.items(), strict=True):
        when = f"{stage.capitalize()} the fix" if record.fix else stage.capitalize()
        axes.set_title(f"{when}: {len(check.drifts):,} of {check.judged:,} judged frames", loc="left")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return list(panels)


def _bars(
    axes: Axes, labels: Sequence[str], counts: Sequence[int], notes: Sequence[str], record: FidelityRecord
) -> None:
    bars = axes.barh(range(len(labels)), counts, 0.65, color=style.VERMILION)
    axes.bar_label(bars, notes, padding=4, size=8.5)
    axes.set_yticks(range(len(labels)), labels)
    most = max(1, *(len(check.drifts) for check in record.checks.values()))
    axes.set(xlabel="Drifting frames", xlim=(0, 1.5 * most), ylim=(max(1, len(labels)) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0)


FRAMES = [checks]
FIGURES = [by_mechanic, by_severity, by_round]
