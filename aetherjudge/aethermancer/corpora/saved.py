"""Turn a player's saved states into the snapshots of a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.mod.reader import read_state
from aetherjudge.core.corpus.distinct import identities
from aetherjudge.core.corpus.model import Snapshot
from aetherjudge.io.errors import InputError


@dataclass
class SavedStates:
    snapshots: list[Snapshot] = field(default_factory=list)
    repeats: list[tuple[Path, Path]] = field(default_factory=list)
    """Each file that was left out, with the earlier one that holds the same state."""
    unmodelled: set[str] = field(default_factory=set)
    assumed: set[str] = field(default_factory=set)


def read_saved_states(paths: Sequence[Path], game: Aethermancer) -> SavedStates:
    """Read files, and folders of `.json` files. The rounds of one combat become one cluster, in order."""
    found = SavedStates()
    files_by_state: dict[str, Path] = {}
    combats: dict[str, list[tuple[Path, Any]]] = {}
    for path in _files(paths):
        saved = read_state(path, game.content)
        try:
            position = game.position(saved.combat)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        if outcome := game.outcome(position):
            raise InputError(f"{path}: the combat has already ended in {outcome}; leave this file out")
        state, combat = identities(game, position)
        if state in files_by_state:
            found.repeats.append((path, files_by_state[state]))
            continue
        files_by_state[state] = path
        combats.setdefault(combat, []).append((path, position))
        found.unmodelled.update(saved.unmodelled)
        found.assumed.update(saved.assumed)
    for number, states in enumerate(combats.values(), 1):
        name = f"combat-{number:03}"
        for index, (path, position) in enumerate(sorted(states, key=lambda each: each[1].view().round), 1):
            tags = {"round": position.view().round, "file": path.name}
            found.snapshots.append(Snapshot(f"{name}-{index:02}", name, game.encode(position), tags))
    return found


def _files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        inside = [path]
        if path.is_dir():
            inside = sorted(each for each in path.iterdir() if each.suffix.lower() == ".json")
        if not inside:
            raise InputError(f"{path}: holds no .json file; name the saved states, or their folder")
        files += inside
    return files
