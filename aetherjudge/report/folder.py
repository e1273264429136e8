"""Where a slice's report lives, and reading its verdict.json."""

import json
from pathlib import Path
from typing import Any

REPORT_FILE = "report.html"
VERDICT_FILE = "verdict.json"
VERDICT_FORMAT = 1


def report_folder(workspace: Path, slice_id: str, *, draft: bool = False) -> Path:
    """A draft stays out of `reports/`, so that it is never taken for the slice's report."""
    return workspace / (".cache/drafts" if draft else "reports") / f"slice-{slice_id}"


def last_verdict(folder: Path) -> dict[str, Any]:
    """The record in a report's folder. It is empty if there is none that this version can read."""
    try:
        record = json.loads((folder / VERDICT_FILE).read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) and record.get("format") == VERDICT_FORMAT else {}
