"""The workspace that a command runs in, which may be above the current folder."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from aetherjudge.core.workspace import find_workspace

if TYPE_CHECKING:
    from aetherjudge.core.corpus.model import Corpus


def workspace() -> Path:
    """The workspace, relative to the current folder, so that a printed path can be used as it is."""
    return Path(os.path.relpath(find_workspace()))


@contextlib.contextmanager
def at_top() -> Iterator[Path]:
    """Change to the workspace's top, where plans' paths start. Yields the way there from the old folder."""
    top = workspace()
    with contextlib.chdir(top):
        yield top


def named_folder(name: str) -> Path:
    """The folder of the workspace's corpus with this id, or else this path from the current folder."""
    from aetherjudge.core.corpus.storage import corpus_ids, find_folder

    top = workspace()
    return find_folder(name, Path() if name not in corpus_ids(top) and os.path.isdir(name) else top)


def named_corpus(name: str) -> "Corpus":
    from aetherjudge.core.corpus.storage import read_corpus

    return read_corpus(named_folder(name))
