"""One notebook may cover several audits. A slice runs only the cells of those that it has."""

from pathlib import Path
from typing import TYPE_CHECKING

from aetherjudge.report.folder import last_verdict
from aetherjudge.study.audits.record import with_audits

if TYPE_CHECKING:
    from nbformat import NotebookNode

_TAG = "audit:"


def drop_absent_audits(notebook: "NotebookNode", folder: Path) -> None:
    """Remove each cell tagged `audit:NAME` for an audit that has no rows in this report.

    If the slice ran none of them, all stay, so that the notebook fails and names what it lacks.
    """
    needs = [
        {tag.removeprefix(_TAG) for tag in cell.metadata.get("tags", ()) if tag.startswith(_TAG)}
        for cell in notebook.cells
    ]
    audits = with_audits(last_verdict(folder)).get("audits", {}).values() if any(needs) else ()
    if any(each["audit"] in needed for each in audits for needed in needs):
        present = {each["audit"] for each in audits if each["rows"]}
        notebook.cells = [
            cell for cell, needed in zip(notebook.cells, needs, strict=True) if needed <= present
        ]
