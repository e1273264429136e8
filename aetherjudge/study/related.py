"""How slices stand to one another, for the links between their reports."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from aetherjudge.io.errors import InputError
from aetherjudge.io.settings import loosely, read_toml
from aetherjudge.judge.ledger.events import Superseded
from aetherjudge.judge.ledger.ledger import Ledger
from aetherjudge.report.folder import REPORT_FILE, report_folder
from aetherjudge.report.page import Links
from aetherjudge.study.index import INDEX
from aetherjudge.study.slices import slice_ids

_WORDS = {
    "follows": ("Follows", "Followed by"),
    "repeats": ("Repeats", "Repeated by"),
    "of": ("Decides on the engine of", "Its engine is taken up by"),
    "supersedes": ("Supersedes", "Superseded by"),
}


def links_of(workspace: Path, ledger: Ledger, slice_id: str, folder: Path, notebooks: Sequence[str]) -> Links:
    """The links of the report that will be in `folder`.

    They come from the slice files, so a report is the same whichever slices ran before it. A draft is not
    kept, and so links only to what is there.
    """
    ids, is_draft = slice_ids(workspace), folder != report_folder(workspace, slice_id)

    def address(path: Path) -> str:
        return "" if is_draft and not path.exists() else Path(os.path.relpath(path, folder)).as_posix()

    ties = [(later, key, earlier) for later in ids for key, earlier in _named_by(workspace, later)]
    ties += [(each.by, "supersedes", each.slice) for each in ledger.events(Superseded)]
    related = {}
    for relation, (forward, backward) in _WORDS.items():
        related[forward] = [earlier for later, key, earlier in ties if (later, key) == (slice_id, relation)]
        related[backward] = [later for later, key, earlier in ties if (earlier, key) == (slice_id, relation)]
    reports = {
        each: address(report_folder(workspace, each) / REPORT_FILE) for each in ids if each != slice_id
    }
    return Links(
        address(workspace / INDEX),
        {each: path for each, path in reports.items() if path},
        {f"{words} slice{'s' * (len(each) > 1)}": each for words, each in related.items() if each},
        notebooks,
    )


def _named_by(workspace: Path, slice_id: str) -> Iterator[tuple[str, str]]:
    """Each slice that a file names, with the key that names it. No kind's code is loaded for this."""
    try:
        written = read_toml(workspace / "slices" / f"{slice_id}.toml")
    except InputError:
        # Another slice, half written, must not fail this one.
        return
    keys = {loosely(key): value for key, value in written.items()}
    for key in ("follows", "repeats", *["of"] * (loosely(str(keys.get("kind"))) == "disposition")):
        named = keys.get(key)
        yield from (
            (key, each) for each in (named if isinstance(named, list) else [named]) if isinstance(each, str)
        )
