"""Fitting a page's tables to a phone and to paper, so that none loses a column.

CSS cannot ask whether a table fits. So each is measured here, in characters, and gets a class that says
where report.css must set each row as a card, with the columns' titles beside their values.
"""

import itertools
import re

from aetherjudge.report.markup import Html

_TABLE = re.compile(r'(<div class="wide">)?(<table\b(?:(?!<table\b).)*?</table>)(?(1)</div>)', re.DOTALL)
_ROW = re.compile(r"<tr\b.*?</tr>", re.DOTALL)
_CELL = re.compile(r"<(t[hd])\b([^>]*)>(.*?)</\1>", re.DOTALL)
_ROOM = {"over-page": 116, "over-tablet": 84, "over-phone": 46}
"""The characters that fit across each, the widest first."""
_ROOM_UNWRAPPED = 100
_PADDING = 2
_LONGEST_WORD = 24
"""A longer one may be broken anywhere."""
_SENTENCE = 32


def fit_tables(page: str) -> str:
    """Add to a whole rendered page the classes and the style rules that its tables need."""
    rules: list[str] = []
    numbers = itertools.count(1)

    def fitted(found: re.Match[str]) -> str:
        name = f"table-{next(numbers)}"
        classes, own = _layout(found[2])
        rules.extend(f".{name} tr > {rule}\n" for rule in own)
        return f'<div class="{" ".join(["wide", *classes, *[name] * bool(own)])}">{found[2]}</div>'

    return _TABLE.sub(fitted, page).replace("</style>", "".join(rules) + "</style>", 1)


def _layout(table: str) -> tuple[list[str], list[str]]:
    """A table's classes, and the rules for its cells."""
    rows = [_CELL.findall(row) for row in _ROW.findall(table)]
    if not rows or any(re.search(r"span=\W?([2-9]|1\d)", cell[1]) for row in rows for cell in row):
        return ["spanned"], []
    has_titles = all(tag == "th" or not text for tag, _, text in rows[0])
    rules, cards, wrapped, unwrapped = [], [], 0, 0
    for at, column in enumerate(itertools.zip_longest(*rows, fillvalue=("td", "", "")), 1):
        lines = [[Html(line).striptags() for line in re.split(r"<br/?>", text)] for _, _, text in column]
        words = (word for cell in lines for line in cell for word in re.split(r"(?<=[a-z][-–])|\s", line))
        word = max(map(len, words))
        line = max((len(line) for cell in lines[has_titles:] for line in cell), default=0)
        if word > _LONGEST_WORD:
            rules.append(f":nth-child({at}) {{ overflow-wrap: anywhere; min-width: 8em; }}")
        # A column of sentences is unreadable at the width of its longest word.
        width = max(min(word, _LONGEST_WORD), 14 if line > _SENTENCE else 0)
        wrapped += width + _PADDING
        unwrapped += (max(line, width) if "figure" in column[-1][1] else width) + _PADDING
        title = " ".join(lines[0]) if has_titles else ""
        card = f'--title: "{_css_text(title)}";' * bool(title) + " grid-column: 1 / -1;" * (line > _SENTENCE)
        cards += [f":nth-child({at}) {{ {card} }}"] if card else []
    over = [name for name, room in _ROOM.items() if wrapped > room][:1]
    classes = over + ["titled"] * bool(over and has_titles) + ["roomy"] * (unwrapped <= _ROOM_UNWRAPPED)
    return classes, rules + cards * bool(over)


def _css_text(text: str) -> str:
    return re.sub(r"[^\w ,.()%-]", lambda found: f"\\{ord(found[0]):06x} ", text)
