"""Parse table cells that give figures by level: `120@3|180@5`, or `5 fire&4 wind@3` for Poise."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from pydantic import ValidationError

from aetherjudge.aethermancer.combat.view import LARGEST, PoiseBar

T = TypeVar("T")

ByLevel = Mapping[int | None, T]
"""The key None holds a figure whose level is not known."""

_MOST_BARS, _HIGHEST_LEVEL = 3, 100


def read_hp(cell: str) -> ByLevel[int]:
    return _by_level(cell, _hp, "120@3|180@5")


def read_poise(cell: str) -> ByLevel[tuple[PoiseBar, ...]]:
    return _by_level(cell, _bars, "5 fire@3|7 fire&4 any@5")


def poise_text(bars: tuple[PoiseBar, ...]) -> str:
    return "&".join(f"{bar.max} {bar.element}" for bar in bars)


def cell_text(figures: ByLevel[object]) -> str:
    levels = sorted(figures, key=lambda level: level or 0)
    return "|".join(f"{figures[level]}@{level}" if level else f"{figures[level]}" for level in levels)


def nearest(figures: ByLevel[T], level: int) -> tuple[T, int]:
    """The figure seen nearest to a level, with its own level. One with none holds at every level."""
    if levels := [each for each in figures if each is not None]:
        best = min(levels, key=lambda each: (abs(each - level), each))
        return figures[best], best
    return figures[None], level


def _by_level(cell: str, read: Callable[[str], T], example: str) -> ByLevel[T]:
    figures: dict[int | None, T] = {}
    for entry in cell.split("|") if cell else ():
        text, at, level = entry.partition("@")
        try:
            figures[_within(level, _HIGHEST_LEVEL) if at else None] = read(text)
        except (ValueError, ValidationError) as error:
            raise ValueError(f"{entry!r} is no figure at a level; write them as in {example}") from error
    return figures


def _within(text: str, most: int) -> int:
    if not 1 <= int(text) <= most:
        raise ValueError(text)
    return int(text)


def _hp(text: str) -> int:
    return _within(text, LARGEST)


def _bars(text: str) -> tuple[PoiseBar, ...]:
    parts = [part.lower().split() for part in text.split("&", _MOST_BARS - 1)]
    return tuple(
        PoiseBar.model_validate({"element": element, "current": most, "max": most}) for most, element in parts
    )
