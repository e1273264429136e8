"""A follower that learns the perks which the game hides, from tooltips and from what each move does."""

import time
from dataclasses import replace

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.view import Combat, Perks
from aetherjudge.aethermancer.fidelity.capture import Transition
from aetherjudge.aethermancer.fidelity.observation import Observation
from aetherjudge.aethermancer.fidelity.perks import PerkFit, PerksByName, PerkSearch, perks_of, with_perks
from aetherjudge.aethermancer.live.following.board import Board, may_continue
from aetherjudge.aethermancer.live.following.follower import Followed, Follower, _named, _Track
from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.mod.perks import with_tooltip_perks

_CANDIDATES = 4
_TRIES = 240


class LearningFollower(Follower):
    """Each combat is learnt afresh, since the party's perks may have changed before it."""

    def _follow(self, frame: Frame, board: Board) -> Followed | None:
        if not frame.hides_perks:
            return super()._follow(frame, board)
        combat = with_tooltip_perks(board.combat, board.saved.shown, self._game.content)
        followed = super()._follow(frame, replace(board, combat=combat))
        if followed and any(each != Perks() for each in perks_of(followed.position.view()).values()):
            note = "Perks are guessed from tooltips and from this combat's moves."
            return replace(followed, assumed=(*followed.assumed, note))
        return followed

    def _continued(self, last: _Track, frame: Frame, board: Board) -> tuple[_Track, Transition | None] | None:
        if not (frame.hides_perks and may_continue(last.board.combat, board.combat)):
            return super()._continued(last, frame, board)
        least = perks_of(board.combat)
        perks = {name: _at_least(each, least[name]) for name, each in perks_of(last.beliefs[0]).items()}
        beliefs = [with_perks(each, perks) for each in last.beliefs]
        # After a gap, perks could explain away moves that were missed, or join two combats.
        if not (frame.after_gap or frame.after_skip):
            perks = self._learnt(beliefs, frame, board.combat, least) or perks
        last = replace(last, beliefs=tuple(with_perks(each, perks) for each in beliefs))
        continued = super()._continued(last, frame, replace(board, combat=with_perks(board.combat, perks)))
        if continued is None:
            return None
        track, step = continued
        step = step and step.model_copy(update={"unobserved": (*step.unobserved, "perks")})
        return replace(track, board=board), step

    def _learnt(
        self, beliefs: list[Combat], frame: Frame, shown: Combat, least: PerksByName
    ) -> dict[str, Perks] | None:
        """The perks nearest to those believed under which one move, or the named ones, give the frame."""
        seen = self._position(shown)
        observation = Observation(seen, ("minions", "captured"))
        starts = [self._position(each) for each in beliefs]
        named = _named(frame.moves, starts[0], beliefs[0])
        candidates = [(starts[0], named)] if named else self._nearest_moves(starts, seen, observation)
        searches: dict[bytes, PerkSearch] = {}
        tried: list[tuple[PerkFit, PerkSearch, list[Move]]] = []
        for start, moves in candidates:
            if tried and time.monotonic() > self._deadline:
                break
            if start.data not in searches:
                searches[start.data] = PerkSearch(
                    self._simulator, start, self._game.content, observation, least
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

    def _nearest_moves(
        self, starts: list[Position], seen: Position, observation: Observation
    ) -> list[tuple[Position, list[Move]]]:
        """No move at all, if the frame needs nothing supposed."""
        self._simulator.follow(None)
        ranked: dict[Move, tuple[tuple[int, int], Position]] = {}
        for start in starts:
            if not observation.distance(start)[0]:
                return []
            for move in self._simulator.legal_moves(start):
                end = self._simulator.apply(start, move)
                if end.header.round == seen.header.round or end.header.outcome or seen.header.outcome:
                    distance = observation.distance(end)
                    if not distance[0]:
                        return []
                    if move not in ranked or distance < ranked[move][0]:
                        ranked[move] = distance, start
        nearest = sorted(ranked, key=lambda move: ranked[move][0])[:_CANDIDATES]
        return [(ranked[move][1], [move]) for move in nearest]


def _at_least(perks: Perks, least: Perks) -> Perks:
    return perks.model_copy(
        update={name: max(getattr(perks, name), getattr(least, name)) for name in ("damage", "healing")}
    )
