"""Recorded combats, each beside an engine's own fight from its first position."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import get_args

from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.explore.fights import Duel, Fight, Moment, Setting
from aetherjudge.aethermancer.fidelity.capture import Capture
from aetherjudge.core.corpus.distinct import decode
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.protocol import Outcome
from aetherjudge.io.errors import InputError, unknown


@dataclass(frozen=True)
class Recorded:
    """The combats of a corpus or a capture."""

    source: Corpus | Capture = field(repr=False)
    setting: Setting
    engine: str
    """The name to show for the setting's engine."""

    @property
    def title(self) -> str:
        if isinstance(source := self.source, Capture):
            return f"capture {source.name} ({source.provenance})"
        return f"corpus {source.id} ({source.manifest.provenance})"

    @property
    def combats(self) -> list[str]:
        """Their ids, in the order recorded."""
        parts = self.source.frames if isinstance(self.source, Capture) else self.source.snapshots
        return list(dict.fromkeys(part.combat for part in parts))

    def duel(self, combat: str) -> Duel:
        """A combat as recorded, beside the engine's own fight from its first position.

        Args:
            combat: One of `combats`.
        """
        if combat not in self.combats:
            raise InputError(f"{self.title}: {unknown('combat', combat, self.combats)}")
        game = self.setting.game
        states: Sequence[tuple[Position, tuple[str, ...]]]
        final: Position | None
        outcome: Outcome | None
        if isinstance(source := self.source, Capture):
            frames = [frame for frame in source.frames if frame.combat == combat]
            states = [(game.position(frame.state), frame.moves or ()) for frame in frames]
            final, outcome = game.position(frames[-1].next), None
        else:
            states = [(decode(game, source, each), ()) for each in source.snapshots if each.combat == combat]
            told = next(each.tags.get("outcome") for each in source.snapshots if each.combat == combat)
            final, outcome = None, told if told in get_args(Outcome) else None
        moments = tuple(
            Moment(state, moves, number)
            for number, (state, moves) in enumerate(states)
            if not game.outcome(state)
        )
        if not moments:
            raise InputError(f"{self.title}: {combat} is over in every state recorded; choose another combat")
        record = Fight("As recorded", self.setting, moments, final, outcome, is_recorded=True)
        played = self.setting.play(f"{self.engine}, from the first position", moments[0].state)
        return Duel(f"{combat} of {self.title}", (record, played))
