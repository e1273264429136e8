"""`aetherjudge verify` and `aetherjudge ledger`."""

from dataclasses import asdict
from pathlib import Path

import typer

from aetherjudge.cli.output import JsonOption, show
from aetherjudge.cli.workspace import at_top

app = typer.Typer(help="Keep one ledger across git branches.", no_args_is_help=True)


@app.command()
def merge(as_json: JsonOption = False) -> None:
    """After a git merge or rebase with a conflict in the ledger, keep both sides' entries."""
    from aetherjudge.study.merging import merge_ledger

    with at_top():
        done = merge_ledger(Path())
    lines = [
        f"Merged the ledger, which now has {done.entries} entries."
        if done.joined
        else f"The ledger's {done.entries} entries are one chain already.",
        *(f"Slice {name} falls, and promotes nothing: {why}." for name, why in done.fallen.items()),
        *(
            f"Both branches ran a slice {old}. The one in slices/ keeps the id, and the other is now {new}."
            for new, old in done.renamed.items()
        ),
        *(
            f"The report of slice {name} is the other's: `aetherjudge slice run {name}`."
            for name in done.to_run
        ),
    ]
    if done.joined:
        lines.append("Run `aetherjudge verify`, then `git add` slices/ and reports/.")
    show(asdict(done), "\n".join(lines), as_json=as_json)


def verify(as_json: JsonOption = False) -> None:
    """Check the ledger, and the workspace against it, clause by clause. Exits 1 on a breach."""
    from aetherjudge.study import verify as verifying

    with at_top():
        result = verifying.verify(Path())
    lines = []
    for check in result.checks:
        status = "not checked" if check.breaches is None else "BREACH" if check.breaches else "holds"
        lines += [f"{status:<12}{check.clause}", *(f"{'':<14}{breach}" for breach in check.breaches or ())]
    lines.append(f"Entries: {result.entries}. Open signals: {', '.join(result.open_signals) or 'none'}.")
    show({"holds": result.holds, **asdict(result)}, "\n".join(lines), as_json=as_json)
    raise typer.Exit(0 if result.holds else 1)
