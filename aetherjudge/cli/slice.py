"""`aetherjudge slice`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from aetherjudge.cli.output import JsonOption, note, show, table
from aetherjudge.errors import InputError

app = typer.Typer(help="Run and list slices: experiments that end in a verdict.", no_args_is_help=True)

_WORKSPACE = Path()


@app.command()
def run(
    slice_id: Annotated[str | None, typer.Argument(metavar="ID", help="A file's name in slices/.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Run every slice, in order.")] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Ignore stored trials.")] = False,
    draft: Annotated[bool, typer.Option("--draft", help="Design corpus only, and no verdict.")] = False,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes; by default, one a core.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Run a slice and write its report. Any verdict exits 0."""
    from aetherjudge.study.slices import Options, read_slice, slice_ids

    if every == (slice_id is not None):
        raise InputError("name one slice, or give --all; `aetherjudge slice list` shows the slices")
    ids = slice_ids(_WORKSPACE) if slice_id is None else [slice_id]
    for each in ids:
        read_slice(_WORKSPACE, each)

    from aetherjudge.study.run import run_slice

    runs = [run_slice(_WORKSPACE, each, Options(fresh, draft, workers), note) for each in ids]
    records = [each.record | {"report": each.report.as_posix()} for each in runs]
    text = "\n\n".join(_told(record, each.headlines) for record, each in zip(records, runs, strict=True))
    show({"slices": records} if every else records[0], text, as_json=as_json)


@app.command("list")
def list_slices(as_json: JsonOption = False) -> None:
    """List the slices in order, each with the verdict of its last report."""
    from aetherjudge.report.folder import last_verdict, report_folder
    from aetherjudge.study.slices import read_slice, slice_ids

    listing: list[dict[str, Any]] = []
    for each in slice_ids(_WORKSPACE):
        plan, last = read_slice(_WORKSPACE, each).plan, last_verdict(report_folder(_WORKSPACE, each))
        verdict = {"verdict": last.get("verdict"), "tags": last.get("tags", [])}
        listing.append({"slice": each, "title": plan.title, "question": plan.question, **verdict})
    rows = [(each["slice"], each["title"], _verdict(each) or "not run") for each in listing]
    show({"slices": listing}, table(("slice", "title", "verdict"), rows), as_json=as_json)


def _verdict(record: dict[str, Any]) -> str:
    return " + ".join([record["verdict"], *record["tags"]]) if record["verdict"] else ""


def _told(record: dict[str, Any], headlines: tuple[str, ...]) -> str:
    work = record["work"]
    return "\n".join(
        [
            *headlines,
            f"Slice {record['slice']}: {_verdict(record) or 'a draft, with no verdict'}",
            *(f"  {reason}" for reason in record["reasons"]),
            *([f"Pairs: {work['played']} played, {work['reused']} reused"] if any(work.values()) else []),
            f"Report: {record['report']}",
        ]
    )
