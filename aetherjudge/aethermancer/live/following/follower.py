"""Following a player from frame to frame: which combat it is, which moves were made, who has yet to act."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.setup import ONE_ENEMY
from aetherjudge.aethermancer.combat.simulator import Simulator, position_of
from aetherjudge.aethermancer.combat.view import Combat, Perks
from aetherjudge.aethermancer.fidelity.capture import Transition
from aetherjudge.aethermancer.fidelity.perks import perks_of, with_perks
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.following import unseen
from aetherjudge.aethermancer.live.following.board import Board, looks_restarted, may_continue, read_board
from aetherjudge.aethermancer.live.following.inference import Explanation, Inference
from aetherjudge.aethermancer.live.following.learning import PerkLearning, at_least
from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.moves import unmodelled_in
from aetherjudge.aethermancer.mod import turns
from aetherjudge.aethermancer.mod.abilities import Notes
from aetherjudge.aethermancer.mod.names import readings
from aetherjudge.aethermancer.mod.perks import with_tooltip_perks
from aetherjudge.aethermancer.move_text import move_text, name_move
from aetherjudge.io.errors import InputError

_GUESSED = "Perks are guessed from tooltips and from this combat's moves."
_MOST_BELIEFS = 8
_CLEAR_LEAD = 3
"""How much nearer than any other a move must come, to be taken as made without fitting exactly."""


@dataclass(frozen=True)
class Followed:
    combat: int
    """Counts the combats that this follower has seen, from 1."""
    position: Position
    """What the frame shows, with what earlier frames and the moves between them imply."""
    step: Transition | None
    """From the combat's last frame to this one, as `crosscheck` reads it. Its moves are None if unknown."""
    doubts: tuple[str, ...]
    """Why it is unsure who has acted. Empty if it is sure."""
    unmodelled: tuple[str, ...]
    assumed: tuple[str, ...]


@dataclass(frozen=True)
class _Track:
    """A combat as of its last frame."""

    frame: Frame
    board: Board
    beliefs: tuple[Combat, ...]
    """Every reading that fits the frames so far, the likeliest first."""
    missed_a_move: bool
    """If so, what is carried unseen may be wrong, and a mismatch is no evidence against the simulator."""


class Follower:
    """Hidden perks are learnt afresh in each combat, since the party's may have changed before it."""

    def __init__(
        self, game: Aethermancer, move_seconds: float = math.inf, perk_seconds: float = math.inf
    ) -> None:
        """After its seconds on a frame, a search settles for what it has. With no limit, results repeat."""
        self._game, self._move_seconds, self._perk_seconds = game, move_seconds, perk_seconds
        self._simulator = Simulator("exact", "scripted")
        self._track: _Track | None = None
        self._combats = 0
        self._gap, self._skip = True, False

    def see(self, frame: Frame) -> Followed | None:
        """None outside combat, and for a frame that repeats the last.

        A frame that is no usable state raises InputError, and counts as skipped.
        """
        frame = frame.model_copy(
            update={"after_gap": frame.after_gap or self._gap, "after_skip": frame.after_skip or self._skip}
        )
        self._gap, self._skip = frame.after_gap, True
        followed = None
        if frame.state is None:
            self._track = None
        else:
            followed = self._follow(frame, read_board(frame, self._game.content))
        self._gap = self._skip = False
        return followed

    def _follow(self, frame: Frame, board: Board) -> Followed | None:
        if frame.hides_perks:
            combat = with_tooltip_perks(board.combat, board.saved.shown, self._game.content)
            board = replace(board, combat=combat)
        last = self._track
        if last and (board, frame.combat) == (last.board, last.frame.combat):
            return None
        continued = None
        if last and frame.combat == last.frame.combat and may_continue(last.board.combat, board.combat):
            continued = (self._learning if frame.hides_perks else self._continued)(last, frame, board)
        track, step = continued or (self._opened(frame, board), None)
        combat = turns.without_refused_capture(track.beliefs[0], board.saved.shown.items, notes := Notes())
        position = self._game.position(combat)
        guessed = frame.hides_perks and any(each != Perks() for each in perks_of(combat).values())
        self._track, self._combats = track, self._combats + (continued is None)
        return Followed(
            self._combats,
            position,
            step,
            () if position.header.outcome else _doubts(track.beliefs),
            unmodelled_in(self._game, board.saved, position),
            (*board.saved.assumed, *notes.assumed, *([_GUESSED] if guessed else [])),
        )

    def _opened(self, frame: Frame, board: Board) -> _Track:
        from_start = board.combat.round == 1 and not (frame.after_gap or frame.after_skip)
        from_start |= board.combat.round == 1 and board.acted == frozenset()
        if from_start:
            beliefs = unseen.with_any_tide([self._with_opening(board.combat)], self._position(board.combat))
            return _track(frame, board, beliefs, missed_a_move=False)
        return _track(frame, board, unseen.with_anyone_acted(board.combat), missed_a_move=True)

    def _with_opening(self, shown: Combat) -> Combat:
        """Traits may have summoned minions, or begun to count, before the first frame."""
        rested = {"statuses": type(shown.allies[0].statuses)(), "shield": 0, "intents": ()}
        sides = {
            side: tuple(each.model_copy(update=rested) for each in getattr(shown, side))
            for side in ("allies", "enemies")
        }
        if not all(each.hp for each in shown.allies + shown.enemies):
            return shown
        self._simulator.follow(None)
        pools = dict.fromkeys(("ally_aether", "enemy_aether"), type(shown.ally_aether)())
        opening = self._simulator.begin(
            shown.model_copy(update=sides | pools), self._game.rules, self._game.content
        )
        return shown if opening.header.outcome else unseen.carried(shown, opening.view(), same_round=False)

    def _learning(self, last: _Track, frame: Frame, board: Board) -> tuple[_Track, Transition | None] | None:
        """Go on under the perks that best explain the frame."""
        least = perks_of(board.combat)
        perks = {name: at_least(each, least[name]) for name, each in perks_of(last.beliefs[0]).items()}
        # After a gap, perks could explain away moves that were missed, or join two combats.
        if not (frame.after_gap or frame.after_skip):
            deadline = time.monotonic() + self._perk_seconds
            beliefs = [with_perks(each, perks) for each in last.beliefs]
            starts, shown = [self._position(each) for each in beliefs], self._position(board.combat)
            learning = PerkLearning(self._simulator, self._game.content, shown, deadline)
            perks = learning.perks(starts, _named(frame.moves, starts[0], beliefs[0]), least) or perks
        last = replace(last, beliefs=tuple(with_perks(each, perks) for each in last.beliefs))
        continued = self._continued(last, frame, replace(board, combat=with_perks(board.combat, perks)))
        if continued is None:
            return None
        track, step = continued
        step = step and step.model_copy(update={"unobserved": (*step.unobserved, "perks")})
        return replace(track, board=board), step

    def _continued(self, last: _Track, frame: Frame, board: Board) -> tuple[_Track, Transition | None] | None:
        """None if the frame is, or may be, of another combat."""
        before, shown = last.beliefs[0], board.combat
        starts = [self._position(each) for each in last.beliefs]
        deadline = time.monotonic() + self._move_seconds
        inference = Inference(self._simulator, starts, self._position(shown), deadline)
        unmoved = inference.nothing[0]
        if unmoved.exact and not frame.moves and board.acted in (None, last.board.acted):
            same = [unseen.carried(shown, each, same_round=True) for each in last.beliefs]
            return _track(frame, board, same, last.missed_a_move), None

        interrupted, new_round = frame.after_gap or frame.after_skip, shown.round > before.round
        named = None if interrupted else _named(frame.moves, starts[0], before)
        found = []
        if shown.round - before.round <= 1:
            found = inference.given(named) if named else inference.search()
        found = [each for each in found if each.end.header.round == shown.round]
        if not (named or new_round):
            found = [each for each in found if each.fits or each.distance < unmoved.distance]
        fits = bool(found) and found[0].fits
        if (
            not fits
            and frame.combat is None
            and (frame.after_gap or looks_restarted(last.board.combat, shown))
        ):
            return None

        nearest = [each for each in found if each.distance <= _reach(found[0])]
        trusted = not (interrupted or last.missed_a_move)
        moves = named or _agreed_moves(nearest, trusted)
        beliefs = [unseen.carried(shown, each.end.view(), not new_round) for each in nearest]
        if not (fits or (moves and nearest)):
            beliefs = _guesses(beliefs, before, shown, interrupted)
        if new_round:
            beliefs = unseen.with_any_tide(beliefs, starts[0])
        forgotten = new_round and not interrupted and not unseen.has_long_memory(starts[0])
        track = _track(frame, board, beliefs, (last.missed_a_move or not moves) and not forgotten)
        return track, Transition(
            provenance=frame.provenance,
            combat=f"combat-{self._combats:03}",
            state=nearest[0].start.view() if nearest else before,
            moves=tuple(move_text(starts[0], each) for each in moves) if moves else None,
            next=track.beliefs[0],
            unobserved=("minions",),
        )

    def _position(self, combat: Combat) -> Position:
        return position_of(combat, self._game.rules, self._game.content)


def _track(frame: Frame, board: Board, beliefs: Sequence[Combat], missed_a_move: bool) -> _Track:
    fitting = [each for each in beliefs if unseen.acted_in(each) == board.acted] or beliefs
    distinct = dict.fromkeys(unseen.told(each, board) for each in fitting)
    return _Track(frame, board, tuple(distinct)[:_MOST_BELIEFS], missed_a_move)


def _named(texts: Sequence[str] | None, start: Position, combat: Combat) -> list[Move] | None:
    """The moves that a hook reported, unless one is beyond our tables."""
    moves = []
    for text in texts or ():
        options = []
        for reading in readings(text, combat):
            try:
                options.append(name_move(start, reading))
            except InputError:
                continue
        if not options:
            return None
        moves.append(_aimed_rightly(options, start))
    return moves or None


def _aimed_rightly(options: list[Move], start: Position) -> Move:
    """An ally and an enemy may share a name. `readings` puts the enemy first."""
    skill = start.linked.skills[options[0].actor][options[0].skill]
    return options[0] if skill.aims_at == ONE_ENEMY else options[-1]


def _reach(best: Explanation) -> tuple[int, int]:
    """The distance up to which another explanation is a rival."""
    return best.distance if best.fits else (best.distance[0] + _CLEAR_LEAD, -1)


def _agreed_moves(nearest: Sequence[Explanation], trusted: bool) -> Sequence[Move] | None:
    """A move that does not fit exactly will show as drift, so it is named only if all else is certain."""
    if len({tuple(sorted(each.moves)) for each in nearest}) != 1:
        return None
    best = nearest[0]
    return best.moves if best.exact or (trusted and len(best.moves) == 1) else None


def _guesses(nearest: list[Combat], before: Combat, shown: Combat, interrupted: bool) -> list[Combat]:
    """The readings of a frame that no moves explain."""
    if shown.round > before.round:
        fresh = nearest[0] if nearest else unseen.at_round_start(shown, before)
        return unseen.with_anyone_acted(fresh) if interrupted else [fresh]
    likeliest = nearest[0] if nearest else unseen.carried(shown, before, same_round=True)
    return [*nearest, *unseen.with_anyone_acted(likeliest, unseen.acted_in(before))]


def _doubts(beliefs: Sequence[Combat]) -> tuple[str, ...]:
    acted = [unseen.acted_in(each) for each in beliefs]
    return tuple(
        f"{ally.name} may have acted; taken as {'done' if ally.name in acted[0] else 'still to move'}."
        for ally in beliefs[0].allies
        if len({ally.name in each for each in acted}) > 1
    )
