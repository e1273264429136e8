"""Engines that installed packages offer as entry points. Finding them imports none."""

import functools
import sys
from importlib.metadata import entry_points
from typing import NamedTuple

GROUP = "aetherjudge.engines"


class Offer(NamedTuple):
    factory: str
    package: str
    version: str


def offers() -> dict[str, list[Offer]]:
    """By key. Two packages may claim the same one."""
    return _offers(tuple(sys.path))


@functools.lru_cache(maxsize=1)
def _offers(path: tuple[str, ...]) -> dict[str, list[Offer]]:
    found: dict[str, list[Offer]] = {}
    for point in entry_points(group=GROUP):
        package = (point.dist.name, point.dist.version) if point.dist else ("an unknown package", "")
        factory = "".join(point.value.partition("[")[0].split())
        found.setdefault(point.name, []).append(Offer(factory, *package))
    return {key: sorted(found[key]) for key in sorted(found)}
