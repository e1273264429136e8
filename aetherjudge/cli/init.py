"""The commands that make and keep a workspace: `init`, `upgrade` and `notebook`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from aetherjudge.cli.output import JsonOption, paragraph, show
from aetherjudge.cli.workspace import workspace


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The new workspace. No file is replaced.")],
    empty: Annotated[
        bool, typer.Option("--empty", help="Leave out our slices and reports, and start your own ledger.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Make a workspace: a folder with corpora, slices, reports and the manual."""
    from aetherjudge.core.workspace import init_workspace

    written = init_workspace(folder, empty=empty)
    first = "slice new mine --candidate beam-rerank-v1" if empty else "slice run 4.2ter"
    show(
        {"workspace": str(folder), "empty": empty, "files": written},
        f"Wrote {written} files. The manual starts at {folder / 'docs/tour.md'}. In the workspace, try:\n"
        f"  aetherjudge {first}",
        as_json=as_json,
    )


def upgrade(as_json: JsonOption = False) -> None:
    """Bring a workspace of an earlier release up to date. It keeps a copy of whatever it replaces."""
    from aetherjudge.study.upgrade import workspace as upgrading

    top = workspace()
    done, lines = upgrading.upgrade(top), []
    for names, what in (
        (done.removed, "Removed, as unedited old copies; slices use the shipped notebooks"),
        (done.replaced, "Replaced by this release's"),
        (done.added, "Added"),
        (done.edited, "Edited by you, so left as they are"),
    ):
        lines += [paragraph(f"{what}: {', '.join(names)}.")] if names else []
    lines += [f"What was removed or replaced is kept in {top / done.backup}."] if done.backup else []
    lines += [f"Not checked: {why}." for why in done.unreadable]
    for name, changes in done.to_change.items():
        lines += ["", f"{top / name} imports internals of an earlier release. Change it so:"]
        lines += [f"  {change}" for change in changes]
        lines += ["  Or move it away, and slices use the shipped one."] if name in done.edited else []
    if not (done.to_change or done.unreadable):
        lines.append("The workspace is up to date.")
    show(asdict(done), "\n".join(lines).strip(), as_json=as_json)


def notebook(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A shipped notebook, such as bench.")],
    as_json: JsonOption = False,
) -> None:
    """Copy a shipped notebook into notebooks/. Once you edit it, slices use your copy."""
    from aetherjudge.core.workspace import copy_notebook
    from aetherjudge.study.slices import slice_ids

    slice_ids(top := workspace())  # Refuses a folder that is no workspace.
    path = copy_notebook(top, name)
    show({"notebook": str(path)}, f"Wrote {path}. Once you edit it, slices use it.", as_json=as_json)
