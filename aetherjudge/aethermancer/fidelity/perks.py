"""Search for hidden perks, and rolls, under which the simulator reproduces what was seen."""

import functools
import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from aetherjudge.aethermancer.combat.codes import draw, stat
from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.linker import seats
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.setup import Setup
from aetherjudge.aethermancer.combat.simulator import Simulator, Tape, position_of
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT, FIRST_ENEMY
from aetherjudge.aethermancer.combat.view import Combat, Monster, Perks
from aetherjudge.aethermancer.fidelity.observation import Observation
from aetherjudge.aethermancer.fidelity.search import RollReplay, RollSearch
from aetherjudge.jit.records import dtype_of

LEGAL = {"damage": 5, "defense": 3, "healing": 5, "shielding": 5, "aether": 3, "crit_damage": 6}
"""Assumed: the most that a monster's perks add to each stat."""
LEGAL_ENEMY_DAMAGE = 20
_CHANCES = {draw.CRIT: ("crit_chance", 15), draw.EVASION: ("evasion", 10)}
"""Assumed: the percent of a perk whose roll was seen to succeed."""
_MISS = 3.0
"""What a figure that is off by one costs, where a perk that must be supposed costs about 1."""
_TEMPERATURE = 2.5

Stat = tuple[int, str]
"""A monster's slot, and a key of `LEGAL`."""
PerksByName = Mapping[str, Perks]
_Changes = Iterator[tuple[dict[Stat, int], Tape]]


@dataclass(frozen=True)
class PerkFit:
    values: dict[Stat, int]
    replay: RollReplay
    supposed: float
    """How much had to be supposed: perks other than those believed, and lucky rolls."""

    @property
    def fits(self) -> bool:
        """All but the kinds of Aether agree."""
        return self.replay.coarse == 0

    @property
    def cost(self) -> float:
        return _MISS * self.replay.coarse + self.supposed


def perks_of(combat: Combat) -> dict[str, Perks]:
    return {each.name: each.perks for each in combat.allies + combat.enemies}


def with_perks(combat: Combat, perks: PerksByName) -> Combat:
    def side(monsters: Sequence[Monster]) -> tuple[Monster, ...]:
        return tuple(each.model_copy(update={"perks": perks[each.name]}) for each in monsters)

    return combat.model_copy(update={"allies": side(combat.allies), "enemies": side(combat.enemies)})


class PerkSearch:
    def __init__(
        self,
        simulator: Simulator,
        start: Position,
        content: Content,
        observation: Observation,
        least: PerksByName | None = None,
    ) -> None:
        """It sets out from the perks in `start`, and goes no lower than `least`."""
        self._simulator, self._content, self._observation = simulator, content, observation
        self._combat, self._rules = start.view(), start.linked.rules
        self._monsters = {
            slot: each for slot, each in enumerate(seats(self._combat)) if each and slot != AETHERMANCER_SLOT
        }
        self.believed = {
            (slot, name): getattr(each.perks, name) for slot, each in self._monsters.items() for name in LEGAL
        }
        self.ranges: dict[Stat, range] = {}
        for (slot, name), value in self.believed.items():
            low = getattr(least[self._monsters[slot].name], name) if least else 0
            high = LEGAL_ENEMY_DAMAGE if name == "damage" and slot >= FIRST_ENEMY else LEGAL[name]
            self.ranges[slot, name] = range(min(low, value), max(high, value) + 1)
        # Everyone may crit and evade here, so that the search over rolls covers those two perks.
        anyone = Perks(crit_chance=(1,), evasion=(1,))
        self._open = self._linked(dict.fromkeys(perks_of(self._combat), anyone))
        self._variant = functools.lru_cache(maxsize=128)(self._patched)
        self._random = random.Random(0)

    def fit(self, moves: Sequence[Move], tries: int = 0, start: PerkFit | None = None) -> PerkFit:
        """Descend one change at a time. If that stops short, anneal for up to `tries` replays."""
        best = self._descend(moves, start or self.trial(moves, self.believed, {}), self._changes)
        if tries and not best.fits:
            return self._descend(moves, self._anneal(moves, best, tries), self._changes)
        return best

    def by_luck(self, moves: Sequence[Move], tape: Tape) -> tuple[Position, RollReplay]:
        """The nearest logged replay in which anyone may crit or evade but no stat changes, and its start."""
        best = self._descend(moves, self.trial(moves, self.believed, tape), self._rerolls)
        start = self._variant(tuple(self.believed.values()))
        return start, self._rolls(start, moves).replay(best.replay.tape, logged=True)

    def trial(self, moves: Sequence[Move], values: dict[Stat, int], tape: Tape) -> PerkFit:
        replay = self._rolls(self._variant(tuple(values[each] for each in self.believed)), moves).replay(tape)
        changes = (abs(values[each] - believed) for each, believed in self.believed.items())
        lucky = self._lucky(replay)
        new = {each for each in lucky if not getattr(self._monsters[each[0]].perks, _CHANCES[each[1]][0])}
        supposed = sum(0.7 + 0.3 * min(by, 4) for by in changes if by) + 0.4 * len(lucky) + 0.7 * len(new)
        return PerkFit(values, replay, supposed)

    def perks(self, moves: Sequence[Move], fit: PerkFit) -> dict[str, Perks]:
        """The perks of a fit. A crit or an evasion counts only if nothing else that is known allows it."""
        fields: dict[int, dict[str, Any]] = {slot: dict(each.perks) for slot, each in self._monsters.items()}
        for (slot, name), value in fit.values.items():
            fields[slot][name] = value
        lucky = set(self._lucky(fit.replay))
        if lucky:
            known = self._rolls(self._linked(self._named(fields)), moves).replay(fit.replay.tape)
            for slot, purpose in lucky:
                rolled = [sum(key[1:3] == (slot, purpose) for key in r.faces) for r in (known, fit.replay)]
                name, percent = _CHANCES[purpose]
                if rolled[0] < rolled[1]:
                    fields[slot][name] = fields[slot][name] or (percent,)
        return self._named(fields)

    def _named(self, fields: Mapping[int, dict[str, Any]]) -> dict[str, Perks]:
        return {each.name: Perks(**fields[slot]) for slot, each in self._monsters.items()}

    def _linked(self, perks: PerksByName) -> Position:
        return position_of(with_perks(self._combat, perks), self._rules, self._content)

    def _patched(self, values: tuple[int, ...]) -> Position:
        """Linking each variant anew would take a hundred times as long as its replay."""
        setups: Any = np.frombuffer(self._open.linked.setup, np.uint8).copy().view(dtype_of(Setup))
        fixed, modified = setups["stats"]["fixed"][0], setups["modified"][0]
        for (slot, name), value in zip(self.believed, values, strict=True):
            if value:
                fixed[slot, stat.CODES[name]] += value
                modified[slot] |= 1 << stat.CODES[name]
        return Position(replace(self._open.linked, setup=setups.view(np.uint8).tobytes()), self._open.data)

    def _rolls(self, start: Position, moves: Sequence[Move]) -> RollSearch:
        return RollSearch(self._simulator, start, moves, self._observation, budget=0)

    def _lucky(self, replay: RollReplay) -> list[tuple[int, int]]:
        return [
            (slot, purpose)
            for (_, slot, purpose, _), result in replay.tape.items()
            if result and purpose in _CHANCES and slot in self._monsters
        ]

    def _rerolls(self, moves: Sequence[Move], fit: PerkFit) -> _Changes:
        tape, rolls = fit.replay.tape, self._rolls(self._open, moves)
        for key, faces in fit.replay.faces.items():
            if rolls.matters(key):
                yield from (({}, {key: face}) for face in range(faces) if face != tape[key])

    def _changes(self, moves: Sequence[Move], fit: PerkFit) -> _Changes:
        """Each roll at its other faces, and each perk that bears on the replay at its nearby values."""
        yield from self._rerolls(moves, fit)
        for each in self._bearing(moves, fit, list(self.ranges)):
            steps = (-1, 1, -2, 2, -5, 5, 9) if each[1] == "damage" else (-1, 1, -2, 2)
            values = (fit.values[each] + step for step in steps)
            yield from (({each: value}, {}) for value in values if value in self.ranges[each])

    def _bearing(self, moves: Sequence[Move], fit: PerkFit, stats: list[Stat]) -> list[Stat]:
        """Those whose far value changes the replay. Most do not, so each kind is first tried as a whole."""

        def bears(some: list[Stat]) -> bool:
            ends = {each: (self.ranges[each][0], self.ranges[each][-1]) for each in some}
            far = {each: low if fit.values[each] == high else high for each, (low, high) in ends.items()}
            return self.trial(moves, fit.values | far, fit.replay.tape).replay.end.data != fit.replay.end.data

        kinds = ([each for each in stats if each[1] == name] for name in LEGAL)
        return [each for kind in kinds if bears(kind) for each in kind if bears([each])]

    def _changed(self, moves: Sequence[Move], fit: PerkFit, values: dict[Stat, int], tape: Tape) -> PerkFit:
        return self.trial(moves, fit.values | values, fit.replay.tape | dict(tape))

    def _descend(
        self, moves: Sequence[Move], best: PerkFit, changes: Callable[[Sequence[Move], PerkFit], _Changes]
    ) -> PerkFit:
        while best.cost:
            tried = [(self._changed(moves, best, *each), each) for each in changes(moves, best)]
            better = sorted((each for each in tried if each[0].cost < best.cost), key=lambda e: e[0].cost)
            if not better:
                break
            for _, change in better:
                best = min(best, self._changed(moves, best, *change), key=lambda each: each.cost)
            if best.fits and best.supposed < 2:
                break
        return best

    def _anneal(self, moves: Sequence[Move], best: PerkFit, tries: int) -> PerkFit:
        current, changes = best, []
        for number in range(tries):
            if number % 60 == 0:
                changes = list(self._changes(moves, current))
            if best.fits or not changes:
                break
            values: dict[Stat, int] = {}
            tape: dict[Any, int] = {}
            for _ in range(self._random.choice((1, 1, 2, 2, 3))):
                some, rolls = self._random.choice(changes)
                values |= some
                # A roll that was changed before is changed back.
                tape |= {k: 0 if current.replay.tape.get(k) == face else face for k, face in rolls.items()}
            trial = self._changed(moves, current, values, tape)
            if self._random.random() < math.exp(min(0, current.cost - trial.cost) / _TEMPERATURE):
                current = trial
            best = min(best, trial, key=lambda each: (not each.fits, each.cost))
        return best
