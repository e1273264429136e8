"""Finding the capture that a user means."""

from dataclasses import replace
from pathlib import Path

from aetherjudge.aethermancer.fidelity.capture import Capture, read_capture
from aetherjudge.aethermancer.live.recording.folder import CAPTURE, settle
from aetherjudge.core.corpus.storage import FRAMES, check_reconciled, corpus_ids
from aetherjudge.io.errors import InputError


def find_capture(
    name: Path, rules: str | None, content: Path | None, workspace: Path
) -> tuple[Capture, str, Path | None]:
    """A capture file, or a recording by id or folder, with the rules and content to check it under."""
    if not name.is_file() and str(name) in corpus_ids(workspace):
        name = workspace / "corpora" / name
    folder, path = (name, name / CAPTURE) if name.is_dir() else (name.parent, name)
    if path.name != CAPTURE or not (folder / FRAMES).exists():
        if name.is_dir() and not path.exists():
            raise InputError(f"{name}: is no recording, so it holds no moves; name a recording or a capture")
        return read_capture(path), rules or "game", content
    check_reconciled(folder)
    settings = settle(folder, rules, content)
    capture = replace(read_capture(path), name=f"{folder.resolve().name}/{CAPTURE}")
    return capture, settings.rules_in(folder), settings.content_in(folder)
