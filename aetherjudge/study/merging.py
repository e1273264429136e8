"""Merging two branches' ledgers, and bringing the reports into line."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from aetherjudge.core.workspace import ask_git
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest, read_text, write_atomically
from aetherjudge.judge.ledger.chain import LEDGER, join
from aetherjudge.judge.ledger.events import Closed, Entry, Registered
from aetherjudge.judge.ledger.ledger import Ledger, read_ledger
from aetherjudge.judge.ledger.union import Rivals, ruling, set_aside
from aetherjudge.report.folder import REPORT_FILE, VERDICT_FILE, last_verdict, report_folder
from aetherjudge.report.page import with_fall
from aetherjudge.study.index import write_index
from aetherjudge.study.slices import read_slice, slice_ids
from aetherjudge.study.staging import amend

_CONFLICT = re.compile(r"^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\n(.*?)^>{7}[^\n]*\n", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Merge:
    joined: bool
    """False if the ledger had only one branch."""
    entries: int
    fallen: dict[str, str]
    """By slice, why its promotion falls."""
    renamed: dict[str, str]
    """Maps a renamed slice's new id to its old one, which the other branch's slice keeps."""
    to_run: tuple[str, ...]
    """Slices to run again, because their report is not that of the verdict that kept the id."""


def merge_ledger(workspace: Path) -> Merge:
    """Merge the ledger's branches and update the reports. It is safe to repeat, as after a kill."""
    slice_ids(workspace)
    # Git still has both sides if the file was settled by taking one.
    sides = [
        ask_git(workspace, "show", f"{side}:./{LEDGER.as_posix()}") for side in (":2", ":3", "MERGE_HEAD")
    ]
    joined = join(workspace, sides, lambda both: ruling(both, set_aside(both, partial(_keeper, workspace))))
    ledger = read_ledger(workspace)
    fell = {each.slice: why for each in ledger.events(Closed) if (why := ledger.fallen(each.slice))}
    renamed = {new: old for ids in ledger.merge.renamed.values() for old, new in ids.items()}
    to_run = tuple(name for name in sorted(set(renamed.values())) if not _settle(workspace, ledger, name))
    for slice_id, why in fell.items():
        if (report := report_folder(workspace, slice_id) / REPORT_FILE).exists():
            amend(report, with_fall(read_text(report), why))
    write_index(workspace)
    if joined is None:
        return Merge(False, len(ledger.entries), {}, {}, to_run)
    return Merge(True, joined.number, fell, renamed, to_run)


def _keeper(workspace: Path, slice_id: str, rivals: Rivals) -> Entry:
    """Of two branches' runs under one id, the one whose plan and report are in the workspace."""
    try:
        plan = digest(read_slice(workspace, slice_id).plan.meaning())
    except InputError as error:
        raise InputError(
            f"both branches ran a slice {slice_id}, and its plan cannot be read ({error}). Choose the one "
            f"that keeps the id, as with `git checkout --ours slices/{slice_id}.toml`, and merge again"
        ) from error
    path = report_folder(workspace, slice_id) / VERDICT_FILE
    report = _CONFLICT.sub(r"\1", read_text(path)) if path.exists() else ""

    def claim(rival: tuple[Entry, Registered | None]) -> tuple[bool, ...]:
        entry, registered = rival
        planned = bool(registered and registered.plan_hash == plan)
        return planned, entry.hash in report, isinstance(entry.event, Closed)

    return max(rivals, key=claim)[0]


def _settle(workspace: Path, ledger: Ledger, slice_id: str) -> bool:
    """In a report that both branches wrote, keep the side whose verdict keeps the id. Git has the other."""
    folder, closing = report_folder(workspace, slice_id), ledger.closing(slice_id)
    if not (folder / VERDICT_FILE).exists():
        return True
    record = read_text(folder / VERDICT_FILE)
    for side in (r"\1", r"\2") if closing and _CONFLICT.search(record) else ():
        if closing and closing.hash in _CONFLICT.sub(side, record):
            for path in (*folder.glob("*.ipynb"), *folder.glob(REPORT_FILE), folder / VERDICT_FILE):
                write_atomically(path, _CONFLICT.sub(side, read_text(path)))
    return bool(closing and closing.hash in str(last_verdict(folder).get("ledger")))
