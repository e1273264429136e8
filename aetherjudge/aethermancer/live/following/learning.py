"""Learn the perks which the game hides from what each move does."""

import time
from collections.abc import Sequence

from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.combat.view import Perks
from aetherjudge.aethermancer.fidelity.observation import Observation
from aetherjudge.aethermancer.fidelity.perks import PerkFit, PerksByName, PerkSearch

_CANDIDATES = 4
_TRIES = 240


class PerkLearning:
    def __init__(self, simulator: Simulator, content: Content, shown: Position, deadline: float) -> None:
        """Past the `deadline`, a reading of `time.monotonic`, it tries no further move."""
        self._simulator, self._content, self._deadline = simulator, content, deadline
        self._shown, self._observation = shown, Observation(shown, ("minions", "captured"))

    def perks(
        self, starts: Sequence[Position], named: list[Move] | None, least: PerksByName
    ) -> dict[str, Perks] | None:
        """The perks nearest to those believed under which one move, or the named ones, give the frame."""
        searches: dict[bytes, PerkSearch] = {}
        tried: list[tuple[PerkFit, PerkSearch, list[Move]]] = []
        for start, moves in [(starts[0], named)] if named else self._nearest_moves(starts):
            if tried and time.monotonic() > self._deadline:
                break
            if start.data not in searches:
                searches[start.data] = PerkSearch(
                    self._simulator, start, self._content, self._observation, least
                )
            tried.append((fit := searches[start.data].fit(moves), searches[start.data], moves))
            if fit.cost < 1:
                break
        if not tried:
            return None
        fit, search, moves = min(tried, key=lambda each: (not each[0].fits, each[0].cost))
        if not fit.fits and time.monotonic() < self._deadline:
            fit = search.fit(moves, _TRIES, fit)
        return search.perks(moves, fit) if fit.fits else None

    def _nearest_moves(self, starts: Sequence[Position]) -> list[tuple[Position, list[Move]]]:
        """No move at all, if the frame needs nothing supposed."""
        self._simulator.follow(None)
        shown = self._shown.header
        ranked: dict[Move, tuple[tuple[int, int], Position]] = {}
        for start in starts:
            if not self._observation.distance(start)[0]:
                return []
            for move in self._simulator.legal_moves(start):
                end = self._simulator.apply(start, move)
                if end.header.round == shown.round or end.header.outcome or shown.outcome:
                    distance = self._observation.distance(end)
                    if not distance[0]:
                        return []
                    if move not in ranked or distance < ranked[move][0]:
                        ranked[move] = distance, start
        nearest = sorted(ranked, key=lambda move: ranked[move][0])[:_CANDIDATES]
        return [(ranked[move][1], [move]) for move in nearest]


def at_least(perks: Perks, least: Perks) -> Perks:
    """With no less damage and healing than the tooltips show."""
    return perks.model_copy(
        update={name: max(getattr(perks, name), getattr(least, name)) for name in ("damage", "healing")}
    )
