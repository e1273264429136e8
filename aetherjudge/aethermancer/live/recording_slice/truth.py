"""What the stand-in really played, set beside what was made of its frames."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.recording.replay import Replay
from aetherjudge.aethermancer.live.recording_slice.record import Inferred
from aetherjudge.aethermancer.live.standin import Moment
from aetherjudge.aethermancer.mod.names import shown_move


class Truth:
    def __init__(self, moments: Iterable[Moment]) -> None:
        self._moments = list(moments)
        self._shown: dict[int, int] = {}
        """By line of the recording, the moment that its frame shows."""
        self._at = 0

    def place(self, line: int, frame: Frame) -> Moment | None:
        """Frames must be given in order. None outside combat, or if the stand-in never showed this."""
        for at in range(self._at, len(self._moments)) if frame.state else ():
            if self._moments[at].state == frame.state:
                self._at = self._shown[line] = at
                return self._moments[at]
        return None

    def joined(self, found: Replay) -> int:
        """How many recorded combats hold frames of more than one real combat."""
        real = defaultdict(set)
        for line, combat in found.combats.items():
            real[combat].add(self._moments[self._shown[line]].combat)
        return sum(len(each) > 1 for each in real.values())

    def inferred(self, found: Replay) -> dict[str, Inferred]:
        """A step is right if it has the very moves that were made since the step before it."""
        counts: dict[str, Counter[str]] = {"Within a round": Counter(), "Into the next round": Counter()}
        since: dict[int, int] = {}
        for line, combat in found.combats.items():
            start, end = since.setdefault(combat, self._shown[line]), self._shown[line]
            if (step := found.steps.get(line)) is None:
                continue
            since[combat] = end
            made = [move for moment in self._moments[start + 1 : end + 1] for move in moment.moves]
            named = [shown_move(move) for move in step.moves or ()]
            kind = "Within a round" if step.state.round == step.next.round else "Into the next round"
            counts[kind]["unknown" if step.moves is None else "right" if named == made else "wrong"] += 1
        return {kind: Inferred(**each) for kind, each in counts.items()}
