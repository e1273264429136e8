"""`aetherjudge verify`."""

from dataclasses import asdict
from pathlib import Path

import typer

from aetherjudge.cli.output import JsonOption, show
from aetherjudge.cli.workspace import at_top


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
