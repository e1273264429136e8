"""A page's outline: the levels of its headings, their anchors, and the table of contents."""

import re
from typing import NamedTuple

from aetherjudge.report.drawing import unique
from aetherjudge.report.markup import Html

_HEADING = re.compile(r"<h([1-6])\b[^>]*>(.*?)</h\1>", re.DOTALL)
_FIGURE = re.compile(r'<figure id="([^"]*)">.*?</figure>', re.DOTALL)
_RESERVED = ("gate-table", "superseded", "fallen", "contents", "glossary")


class Entry(NamedTuple):
    level: int
    text: str
    anchor: str


def headings_from(level: int, body: Html) -> Html:
    """Move all the headings by one amount, so that the highest has this level."""
    shift = level - min((int(each[1]) for each in _HEADING.finditer(body)), default=level)

    def moved(heading: re.Match[str]) -> str:
        tag = f"h{min(int(heading[1]) + shift, 6)}"
        return f"<{tag}>{heading[2]}</{tag}>"

    return Html(_HEADING.sub(moved, body))


def without_headings(body: Html) -> Html:
    return Html(_HEADING.sub("", body))


def anchored(body: Html) -> tuple[Html, list[Entry]]:
    """Give each h2, h3 and figure an anchor of its own, made from its words. Also lists those headings."""
    taken, entries = set(_RESERVED), []

    def figure(found: re.Match[str]) -> str:
        anchor = unique(found[1], taken)
        return (
            found[0].replace(f'id="{found[1]}"', f'id="{anchor}"').replace(f'"#{found[1]}"', f'"#{anchor}"')
        )

    def heading(found: re.Match[str]) -> str:
        if (level := int(found[1])) not in (2, 3):
            return found[0]
        text = Html(found[2]).striptags()
        anchor = unique(slug(text), taken)
        entries.append(Entry(level, text, anchor))
        link = f'<a class="anchor" href="#{anchor}" aria-label="Link to this section"></a>'
        return f'<h{level} id="{anchor}">{found[2]}{link}</h{level}>'

    return Html(_HEADING.sub(heading, _FIGURE.sub(figure, body))), entries


def slug(text: str) -> str:
    return "-".join(re.findall(r"\w+", re.sub("['’]", "", text.lower()))) or "section"
