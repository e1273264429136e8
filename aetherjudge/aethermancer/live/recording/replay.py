"""Follow a recording's frames from first to last, collecting snapshots, moves and sightings."""

from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from aetherjudge.aethermancer.fidelity.capture import Transition
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.following.follower import Followed, Follower
from aetherjudge.aethermancer.live.frames import Frame, Provenance
from aetherjudge.aethermancer.live.recording.journal import lines_of, parse_frame
from aetherjudge.aethermancer.live.recording.observed import Sightings
from aetherjudge.core.corpus.model import Snapshot
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest


@dataclass
class FollowedRecording:
    frames: int = 0
    provenance: Provenance | None = None
    snapshots: dict[str, Snapshot] = field(default_factory=dict)
    """By the digest of their state."""
    steps: dict[int, Transition] = field(default_factory=dict)
    """By the line of the frame that each leads to."""
    combats: dict[int, int] = field(default_factory=dict)
    """By line, the combat of each frame that showed something new."""
    faults: dict[int, str] = field(default_factory=dict)
    sightings: Sightings = field(default_factory=Sightings)


def replay(path: Path, game: Aethermancer, progress: bool = False) -> FollowedRecording:
    found, follower = FollowedRecording(), Follower(game)
    rounds: set[tuple[int, int]] = set()
    total, gap = sum(1 for _ in lines_of(path)), False
    hidden = None if progress else True
    for number, line in tqdm(lines_of(path), "Reconciling", total, unit="frame", disable=hidden, delay=1):
        try:
            frame = parse_frame(line)
        except InputError as error:
            found.faults[number], gap = str(error), True
            continue
        found.frames += 1
        found.provenance = "stand-in" if found.provenance == "stand-in" else frame.provenance
        frame, gap = frame.model_copy(update={"after_gap": frame.after_gap or gap}), False
        try:
            followed = follower.see(frame)
        except InputError as error:
            found.faults[number] = str(error)
            continue
        if followed is None:
            continue
        found.combats[number] = followed.combat
        if followed.step:
            found.steps[number] = followed.step
        moment = (followed.combat, followed.position.header.round)
        if moment not in rounds and not game.outcome(followed.position):
            rounds.add(moment)
            _keep(found, frame, followed, game)
    return found


def _keep(found: FollowedRecording, frame: Frame, followed: Followed, game: Aethermancer) -> None:
    state, number = game.encode(followed.position), int(followed.position.header.round)
    if (key := digest(state)) in found.snapshots:
        return
    combat = f"combat-{followed.combat:03}"
    tags = {
        "round": number,
        "champion": any(enemy.get("champion", False) for enemy in state["enemies"]),
        "acted_sure": not followed.doubts,
    }
    found.snapshots[key] = Snapshot(f"{combat}/{number}", combat, state, tags)
    found.sightings.add(combat, frame)
