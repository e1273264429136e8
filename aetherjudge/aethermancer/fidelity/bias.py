"""Find a wrong rule that hidden perks could mimic in any one frame, by its bias over many.

A perk belongs to a monster, and knows nothing of which mechanic is in use. So a wrong guess at one spoils all
of that monster's figures alike, while a wrong rule spoils those that it bears on, and always the same way.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from scipy import special

from aetherjudge.aethermancer.combat.codes import status
from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.simulator import Simulator, position_of
from aetherjudge.aethermancer.combat.state import NOBODY
from aetherjudge.aethermancer.fidelity.mechanics import MECHANICS, Touch, exercised
from aetherjudge.aethermancer.fidelity.observation import Observation, ValueMismatch
from aetherjudge.aethermancer.fidelity.perks import PerksByName, PerkSearch, with_perks
from aetherjudge.aethermancer.fidelity.search import RollReplay, RollSearch

_TESTED = frozenset(MECHANICS) - {"damage", "evasion"}
"""Those two are what perks do. An action or a trait goes with its monster, as a perk does."""
_RAISED_BY_PERKS = {("crit", "hp", -1), ("crit", "shield", -1), ("healing", "hp", 1), ("shield", "shield", 1)}
"""A mechanic that has a perk of its own, with a figure and the way in which that perk moves it."""
_REPLAYS = 30
_MARGIN = 2
"""Perks may spoil a mechanic's figures this many times as often as the others, as some go with more hits."""
_LEAST_RATE, _LEAST_RATE_OF_STACKS = 0.08, 0.02
"""And at least this often. A perk reaches stacks only through what it sets off."""
_MOST_PER_COMBAT, _LEAST_COMBATS = 5, 4
_LEVEL = 1e-6
"""For each of at most a few hundred tests."""


@dataclass(frozen=True)
class Prediction:
    """One figure of one monster after a frame."""

    kind: str
    """Its field, or `stacks` for any status."""
    mechanics: frozenset[str]
    miss: ValueMismatch | None
    mended: bool
    """Whether it is right once anyone may crit or evade by a perk."""

    @property
    def way(self) -> int:
        return 0 if self.miss is None else 1 if self.miss.observed > self.miss.simulated else -1


class Bias(NamedTuple):
    p_value: float
    mechanic: str
    misses: dict[int, list[ValueMismatch]]
    """By the index of their frame."""


def predict(
    simulator: Simulator,
    start: Position,
    content: Content,
    moves: Sequence[Move],
    observation: Observation,
    guessed: PerksByName,
) -> list[Prediction]:
    """Replay a frame under the perks guessed before it was seen: first with no lucky perk, then with any."""
    luckless = {n: each.model_copy(update={"crit_chance": (), "evasion": ()}) for n, each in guessed.items()}
    start = position_of(with_perks(start.view(), luckless), start.linked.rules, content)
    search = RollSearch(simulator, start, moves, observation, _REPLAYS)
    replay = search.replay({}, logged=True)
    if replay.coarse:
        replay = search.replay(search.run().nearest.tape, logged=True)
    plain = lucky = _figures(start, replay, observation, content)
    if replay.coarse:
        start, replay = PerkSearch(simulator, start, content, observation).by_luck(moves, replay.tape)
        lucky = _figures(start, replay, observation, content)
    if replay.moves_made < len(moves):
        return []
    left = {touch for touch, (_, miss) in lucky.items() if miss}
    mended = {touch: each for touch, each in plain.items() if each[1] and touch not in left}
    return [_prediction(touch[1], *each, touch in mended) for touch, each in (lucky | mended).items()]


def _figures(
    start: Position, replay: RollReplay, observation: Observation, content: Content
) -> dict[Touch, tuple[set[str], ValueMismatch | None]]:
    """The pools of Aether are left out: they are no one monster's, and perks add to them unannounced."""
    found = observation.differences(replay.end, kinds=False)
    misses = {(each.slot, each.field): each for each in found if not each.cosmetic}
    bearing = defaultdict(set)
    for mechanic, touches in exercised(start, replay.logs, content).items():
        for touch in touches:
            bearing[touch].add(mechanic)
    return {touch: (bearing[touch], misses.get(touch)) for touch in sorted(bearing) if touch[0] != NOBODY}


def _prediction(field: str, mechanics: set[str], miss: ValueMismatch | None, mended: bool) -> Prediction:
    made = Prediction("stacks" if field in status.CODES else field, _TESTED & mechanics, miss, mended)
    excused = not mended and any((each, field, made.way) in _RAISED_BY_PERKS for each in mechanics)
    return replace(made, miss=None) if excused else made


def biases(predictions: Mapping[int, Sequence[Prediction]], combats: Sequence[str]) -> Iterator[Bias]:
    """The surest first. Each takes its frames, and the rest are tested again. Both go by a frame's index."""
    left = dict(predictions)
    while (surest := min(_tests(left, combats), key=lambda each: each[:2], default=None)) is not None:
        if surest.p_value > _LEVEL:
            return
        yield surest
        left = {index: some for index, some in left.items() if index not in surest.misses}


def _tests(predictions: Mapping[int, Sequence[Prediction]], combats: Sequence[str]) -> Iterator[Bias]:
    """A binomial test for each mechanic, kind of figure and way, against the other figures of that kind."""
    everyone: defaultdict[str, Counter[int]] = defaultdict(Counter)
    own = defaultdict(list)
    for index, some in predictions.items():
        for each in some:
            everyone[each.kind][each.way] += 1
            for mechanic in each.mechanics:
                own[mechanic, each.kind].append((index, each))
    for (mechanic, kind), figures in own.items():
        # One combat's figures share its perks, so together they count as only a few.
        sizes = Counter(combats[index] for index, _ in figures)
        weights = {combat: min(1, _MOST_PER_COMBAT / size) for combat, size in sizes.items()}
        trials = sum(min(size, _MOST_PER_COMBAT) for size in sizes.values())
        others = everyone[kind] - Counter(each.way for _, each in figures)
        least = _LEAST_RATE_OF_STACKS if kind == "stacks" else _LEAST_RATE
        for way, mended in product((-1, 1), (False, True)):
            misses = defaultdict(list)
            for index, each in figures:
                if each.miss and (each.way, each.mended) == (way, mended):
                    misses[index].append(each.miss)
            if len({combats[index] for index in misses}) >= _LEAST_COMBATS:
                rate = min(1, max(least, _MARGIN * (others[way] + 1) / (others.total() + 2)))
                missed = sum(weights[combats[index]] * len(some) for index, some in misses.items())
                yield Bias(float(special.betainc(missed, trials - missed + 1, rate)), mechanic, misses)
