"""`aetherjudge speed`."""

from typing import TYPE_CHECKING, Annotated

import typer

from aetherjudge.cli.output import JsonOption, bullets, note, paragraph, show, table
from aetherjudge.cli.workspace import workspace

if TYPE_CHECKING:
    from aetherjudge.aethermancer.speed.results import Speed


def speed(
    quick: Annotated[bool, typer.Option("--quick", help="Measure less, and write no report.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Measure how fast this machine plays, beside OpenSpiel. It takes a few minutes."""
    from aetherjudge.aethermancer.speed.workload import FULL, QUICK

    if quick:
        from aetherjudge.aethermancer.speed.run import measure

        found, report = measure(QUICK, workspace(), note), None
    else:
        from aetherjudge.aethermancer.speed.run import run_speed

        found, report = run_speed(workspace(), FULL, note)
    notes = list(found.notes)
    if report is None:
        why = "--quick writes none" if quick else "this folder is no workspace; `aetherjudge init` makes one"
        notes.append(f"No report was written: {why}.")
    data = found.model_dump(mode="json") | {"notes": notes, "report": report and report.as_posix()}
    blocks = [*_as_blocks(found), *bullets("Notes:", notes), *([f"Report: {report}"] if report else [])]
    show(data, "\n\n".join(blocks), as_json=as_json)


def _as_blocks(found: "Speed") -> list[str]:
    from aetherjudge.aethermancer.speed import tables

    parts = [
        tables.rate_table(found),
        tables.latency_table(found),
        tables.worker_table(found),
        tables.scaling_table(found),
        tables.sharing_table(found),
        tables.verdict_table(found),
        tables.wait_table(found),
        tables.target_table(found),
    ]
    blocks = (f"{table(each.header, each.rows)}\n{paragraph(each.legend)}" for each in parts if each)
    return [paragraph(tables.corpus_told(found)), *map(str.rstrip, blocks)]
