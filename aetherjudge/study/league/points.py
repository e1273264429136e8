"""Where each engine of a league stands in strength and cost, for its figure and for the index."""

from collections.abc import Sequence
from dataclasses import dataclass

from aetherjudge.core.catalogue import EngineStatus
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.league.record import LeagueRecord

_CROWD = 6
"""So many engines, or fewer, need no close-up."""
_NEAR = 0.15
"""A close-up leaves out those that are further behind than this share of the whole range."""


@dataclass(frozen=True)
class Point:
    key: str
    kind: EngineStatus
    cost: float
    """CPU time over the champion's."""
    gain: Estimate
    """In the unit of `LeagueRecord.strength`."""


def points(record: LeagueRecord) -> list[Point]:
    """The champion, and every engine whose gain and cost are known, strongest first."""
    league = record.league
    found = [Point(league.champion, "production", 1, Estimate(0))]
    for each in league.entrants:
        if each.gain and each.cpu_ratio and each.cpu_ratio.value > 0:
            found.append(
                Point(each.key, record.kinds[each.key], each.cpu_ratio.value, record.scaled(each.gain))
            )
    return sorted(found, key=lambda point: -point.gain.value)


def close_up(ranked: Sequence[Point]) -> list[Point]:
    """Those near the top, if a few far behind would crush them together. Otherwise all."""
    floor = -_NEAR * (ranked[0].gain.value - ranked[-1].gain.value)
    near = [each for each in ranked if each.gain.value >= floor]
    return near if len(ranked) > _CROWD and len(near) > 2 else list(ranked)


def spread(wanted: Sequence[float], gap: float, least: float, most: float) -> list[float]:
    """Places for labels, at least `gap` apart and each near the one that it wants. `wanted` must ascend."""
    # Labels that would touch form a block, which is centred on what its members want.
    blocks: list[list[float]] = []

    def start(block: list[float]) -> float:
        length = gap * (len(block) - 1)
        return max(least, min(sum(block) / len(block) - length / 2, most - length))

    for place in wanted:
        blocks.append([place])
        while len(blocks) > 1 and start(blocks[-2]) + gap * len(blocks[-2]) > start(blocks[-1]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    return [start(block) + gap * at for block in blocks for at in range(len(block))]
