"""The terms that reports define. Their one source is the manual's glossary."""

import functools
import re
from dataclasses import dataclass

from aetherjudge.core.workspace import carried_root
from aetherjudge.io.files import read_text
from aetherjudge.report.outline import slug

_ALWAYS, _ANY_GAME = "every report", "games"
_ROW = re.compile(r"^\| (\*\*.+?) \| (.+) \|$", re.MULTILINE)


@dataclass(frozen=True)
class Term:
    spellings: tuple[str, ...]
    meaning: str
    """Plain text, in which backticks mark code."""

    @property
    def name(self) -> str:
        return self.spellings[0]

    @property
    def anchor(self) -> str:
        return f"term-{slug(self.name)}"


def glossary(game: str | None, section: str = "") -> list[Term]:
    """The terms of a report on this game, or on none. A game's own are in the section that has its name.

    `section` is one more to draw on. A later section's meaning replaces an earlier one's.
    """
    wanted = (_ALWAYS, _ANY_GAME, game.casefold()) if game else (_ALWAYS,)
    terms = (term for heading in (*wanted, section.casefold()) for term in _sections().get(heading, ()))
    return list({term.name: term for term in terms}.values())


@functools.cache
def _sections() -> dict[str, list[Term]]:
    _, *parts = re.split(r"^## (.+)$", read_text(carried_root() / "docs/glossary.md"), flags=re.MULTILINE)
    return {
        heading.casefold(): [
            Term(tuple(re.findall(r"\*\*(.+?)\*\*", names)), meaning) for names, meaning in _ROW.findall(rows)
        ]
        for heading, rows in zip(parts[::2], parts[1::2], strict=True)
    }
