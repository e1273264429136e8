"""`Recorder`, which stores frames as they come, and `reconcile`, which rebuilds the derived files."""

from contextlib import ExitStack
from pathlib import Path
from typing import Self

from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.recording import folder as folders
from aetherjudge.aethermancer.live.recording.folder import RecordingSummary
from aetherjudge.aethermancer.live.recording.journal import (
    Journal,
    Say,
    provenance_of,
    refuse_later_frames,
    set_torn_line_aside,
)
from aetherjudge.core.corpus.storage import FRAMES, corpus_folder
from aetherjudge.io.errors import InputError


def _silent(_: str) -> None:
    pass


class Recorder:
    """A context manager that adds frames to a recording, and rebuilds its corpus on exit.

    A setting left at its default keeps its value from earlier sittings. After the `with` block, `summary`
    tells what the recording holds.

    Args:
        directory: The folder that holds recordings, usually a workspace's `corpora`.
        record_id: The recording's id, and the name of its folder. An existing one is continued.
        rules: The preset or rules file to read the frames under.
        content: A folder of CSV tables to lay over the shipped ones.
        held_out: Whether to mark the corpus as held out, for independent replays.
        say: Called with each notice and warning.
        slice_id: The slice that the recording is made for, to be named in its manifest.
    """

    def __init__(
        self,
        directory: Path | str,
        record_id: str,
        *,
        rules: str = "game",
        content: Path | None = None,
        held_out: bool = False,
        say: Say = _silent,
        slice_id: str | None = None,
    ) -> None:
        self.folder = Path(directory) / corpus_folder(record_id).name
        self.summary: RecordingSummary | None = None
        self._given = (None if rules == "game" else rules, content and Path(content), held_out, slice_id)
        self._say = say
        self._journal: Journal | None = None
        self._opening = True

    def __enter__(self) -> Self:
        folder = self.folder
        if folders.holds_other_corpus(folder):
            raise InputError(f"{folder}: holds a corpus that is no recording; choose another id")
        if slices := folders.registrations(folder):
            raise InputError(
                f"{folder}: slice {min(slices)} has registered this recording, and more frames would change "
                "it; choose another id"
            )
        self._settings = folders.settle(folder, *self._given)
        with ExitStack() as stack, folders.writing(folder):
            stack.enter_context(folders.locked(folder))
            refuse_later_frames(folder / FRAMES)
            set_torn_line_aside(folder / FRAMES, self._say)
            self._journal, self._opening = Journal(folder / FRAMES), True
            self._lock = stack.pop_all()
        if self._journal.count:
            self._say(f"Adding to {folder}. Frames so far: {self._journal.count:,}.")
        return self

    def append(self, frame: Frame) -> int:
        """Add a frame, and return once it is safe on disk.

        Args:
            frame: From `open_source`. A recording takes live frames or stand-in ones, never both.

        Returns:
            How many frames the recording holds.
        """
        journal, provenance = self._journal, provenance_of(frame)
        if journal is None:
            raise RuntimeError("append() works only inside `with Recorder(...)`")
        if journal.provenance not in (None, provenance):
            raise InputError(
                f"{self.folder}: is a {journal.provenance} recording, and this source is {provenance}. "
                "The recording is as it was; record this source under another id"
            )
        marks = {"provenance": provenance, "after_gap": frame.after_gap or self._opening}
        with folders.writing(self.folder):
            if self._opening:
                folders.save(self.folder, self._settings)
            self._opening = False
            try:
                journal.append(frame.model_copy(update=marks))
            except BaseException:
                self._opening = True
                raise
        return journal.count

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._journal = None
        with self._lock:
            try:
                self.summary = _rebuild(self.folder, None, None, self._say, progress=True)
            except BaseException as error:
                self._say(
                    f'The frames are safe. To finish, run: aetherjudge corpus reconcile "{self.folder}"'
                )
                # An error that ended the sitting is the one to report.
                if kind is None or not isinstance(error, InputError):
                    raise
                self._say(str(error))


def reconcile(
    folder: Path,
    *,
    rules: str | None = None,
    content: Path | None = None,
    say: Say = _silent,
    progress: bool = False,
) -> RecordingSummary:
    """Rebuild all that follows from a recording's frames. Rules and content, if given, are remembered."""
    folder = Path(folder)
    if not (folder / FRAMES).is_file():
        raise InputError(
            f"{folder}: holds no {FRAMES}, so it is no recording; name one that `live --record` made"
        )
    with folders.locked(folder):
        return _rebuild(folder, rules, content and Path(content), say, progress)


def _rebuild(
    folder: Path, rules: str | None, content: Path | None, say: Say, progress: bool
) -> RecordingSummary:
    if not (folder / FRAMES).exists():
        return RecordingSummary(folder.resolve().name, str(folder))
    settings = folders.settle(folder, rules, content)

    # Imported here, so that recording starts without loading a kernel.
    from aetherjudge.aethermancer.live.recording.rebuilding import rebuild

    with folders.writing(folder):
        refuse_later_frames(folder / FRAMES)
        set_torn_line_aside(folder / FRAMES, say)
        return rebuild(folder, settings, say, progress)
