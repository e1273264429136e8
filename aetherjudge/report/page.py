"""The page builder. Every report is one HTML file that asks the network for nothing."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import mistune
from markupsafe import escape

from aetherjudge.io.errors import InputError
from aetherjudge.judge.ledger.events import Superseded
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report import banners
from aetherjudge.report.cells import (
    ANSWER_TAG,
    GATE_TAG,
    MAIN_TAG,
    STANDALONE_TAG,
    cells_as_html,
    drawings,
    tags,
)
from aetherjudge.report.chart import Chart
from aetherjudge.report.drawing import Drawing, file_drawings
from aetherjudge.report.folder import REPORT_FILE
from aetherjudge.report.glossary import glossary
from aetherjudge.report.markup import (
    PARTS,
    TEMPLATES,
    Content,
    Html,
    Macros,
    gate_table,
    marked_up,
    stack,
    template,
)
from aetherjudge.report.outline import anchored, headings_from, without_headings
from aetherjudge.report.running_text import fold_logs, link_slices, link_terms
from aetherjudge.report.table_layout import fit_tables

if TYPE_CHECKING:
    from nbformat import NotebookNode

_BODY = Macros(TEMPLATES / "body.html.j2")
_PROVENANCE = "Provenance"
_CONTENTS = "<!-- contents -->"


@dataclass(frozen=True)
class Sections:
    """A kind of slice's part of its report.

    Args:
        closing: Sections by title, shown after the gates. Each is text, a frame or HTML markup.
        setup: What was done, shown first.
        summary: The main numbers, shown under the verdict and the figure.
        figure: The main figure, shown with the verdict. With None, that of the notebook cell tagged `main`.
        remark: What a reader must know to make sense of the verdict, shown in its box.
        gate_banner: Stands over the gates, to say what the verdict rests on.
        diagnostics: Shown before those of the notebooks.
        diagnostics_banner: Stands over the notebooks' diagnostics, to say that no verdict rests on them.
        vocabulary: One more section of the glossary to draw on, such as `match`.
    """

    closing: Mapping[str, Content] = field(default_factory=dict)
    setup: Content = ""
    summary: Content = ""
    _: KW_ONLY
    figure: Chart | None = None
    remark: Content = ""
    gate_banner: Html = banners.GATES
    diagnostics: Content = ""
    diagnostics_banner: Html = banners.DIAGNOSTICS
    vocabulary: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.figure, Chart | None):
            raise InputError(f"Sections: figure is a {type(self.figure).__name__}; give a Chart, or None")


@dataclass(frozen=True)
class Links:
    """Where a page leads. Each address is a path from the page's own folder."""

    index: str = ""
    slices: Mapping[str, str] = field(default_factory=dict)
    """The report of each other slice, by id."""
    related: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Ids, by the words for how this slice stands to them, such as "Follows"."""
    notebooks: Sequence[str] = ()


@dataclass(frozen=True)
class Page:
    """All that a report shows.

    Args:
        name: What sort of report it is, such as "Slice 3" or "League".
        title: Its heading.
        question: What it answers.
        judgement: The verdict. It is None in a draft, and on a page that has an `opening`.
        sections: The parts that its kind supplies.
        caveats: Warnings, shown under the verdict.
        finding: The sentence that opens a draft.
        notes: The author's hypothesis and postmortem, in Markdown.
        notebooks: Executed notebooks, whose cells become the diagnostics and the results.
        footer: The last line.
        opening: For a page that judges nothing, what it shows instead of a verdict. Its notebooks then have
            no banner, and their headings are the page's own.
        links: Its neighbours. A page that travels alone has none.
        game: The game that was played, if any, whose terms the glossary then has too.
        conclusion: How many of the judgement's first reasons make up its conclusion.
    """

    name: str
    title: str
    question: str
    judgement: Judgement | None = None
    sections: Sections = Sections()
    caveats: Sequence[str] = ()
    finding: str = ""
    notes: str = ""
    notebooks: Sequence[NotebookNode] = ()
    footer: str = ""
    opening: Html | None = None
    _: KW_ONLY
    links: Links = Links()
    game: str | None = None
    conclusion: int = 1

    @cached_property
    def main_figure(self) -> tuple[Drawing | None, Html]:
        """The figure that opens the page, and the banner that it keeps if it is a diagnostic."""
        if self.sections.figure:
            return self.sections.figure.drawing(), Html()
        for cell in (cell for each in self.notebooks for cell in each.cells if MAIN_TAG in tags(cell)):
            for drawing in drawings([cell]):
                is_diagnostic = GATE_TAG not in tags(cell) and self.opening is None
                return drawing, self.sections.diagnostics_banner if is_diagnostic else Html()
        return None, Html()


def file_figures(page: Page, folder: Path) -> None:
    """Write a page's main figure, and every figure that its notebooks show, under figures/.

    Args:
        page: The report.
        folder: The report's folder.
    """
    shown = drawings(cell for each in page.notebooks for cell in each.cells)
    file_drawings(filter(None, (page.main_figure[0], *shown)), folder / "figures")


def render(page: Page) -> str:
    """Write a page as HTML: what was found, the diagnostics, the gates, the closing sections, the answer.

    Args:
        page: What to show. Empty sections are left out.
    """
    body, contents = anchored(fold_logs(stack(_opening(page), Html(_CONTENTS), *_sections(page))))
    body, terms = link_terms(
        link_slices(body, page.links.slices), glossary(page.game, page.sections.vocabulary)
    )
    opening, _, rest = body.partition(Html(_CONTENTS))
    layout = template(TEMPLATES / "report.html.j2")
    return (
        fit_tables(layout.render(page=page, opening=opening, contents=contents, rest=rest, terms=terms))
        + "\n"
    )


def _opening(page: Page) -> Html:
    judgement, (figure, banner) = page.judgement, page.main_figure
    finding = (judgement.finding or "".join(judgement.reasons[:1])) if judgement else page.finding
    summary = marked_up(page.sections.summary) if judgement or page.opening is not None else Html()
    return _BODY.opening(
        page,
        re.split(r"(?<=\.) (?=[A-Z][a-z])", finding, maxsplit=1) if finding else (),
        [gate for gate in judgement.gates if gate.failed] if judgement else (),
        figure.as_html() if figure else "",
        banner,
        "" if summary == banner else summary,
        marked_up(page.sections.remark),
    )


def _sections(page: Page) -> list[Html]:
    judgement, own = page.judgement, page.sections

    def cells(tag: str | None, level: int = 3) -> Html:
        parts = (
            cells_as_html([cell for cell in each.cells if _place(cell) == tag], page.main_figure[0])
            for each in page.notebooks
        )
        return stack(*(headings_from(level, part) for part in parts if part))

    judges = page.opening is None
    diagnostics = stack(*filter(None, (marked_up(own.diagnostics), cells(None) if judges else None)))
    sections = [
        ("The experiment", stack(marked_up(own.setup), headings_from(3, _markdown(page.notes)))),
        ("", Html() if judges else cells(None, 2)),
        ("Diagnostics", stack(own.diagnostics_banner, diagnostics) if diagnostics else Html()),
        ("Gates", stack(own.gate_banner, gate_table(judgement.gates), cells(GATE_TAG)))
        if judgement and judgement.gates
        else ("Results", cells(GATE_TAG)),
        *((title, marked_up(body)) for title, body in own.closing.items() if title != _PROVENANCE),
        ("The answer", _answer(page, without_headings(cells(ANSWER_TAG)))),
        (_PROVENANCE, marked_up(own.closing.get(_PROVENANCE, ""))),
    ]
    return [_BODY.section(title, body) for title, body in sections if body.strip()]


def _place(cell: NotebookNode) -> str | None:
    """The tag that decides where a cell goes."""
    return next((tag for tag in (STANDALONE_TAG, ANSWER_TAG, GATE_TAG) if tag in tags(cell)), None)


def _answer(page: Page, found: Html) -> Html:
    judgement = page.judgement
    # Where there is no verdict, the notebooks' answer is the whole answer.
    if judgement and found and judgement.verdict == "NO_VERDICT":
        judgement = None
    return _BODY.answer(page, judgement, found) if judgement or found else Html()


def is_page(html: bytes, name: str) -> bool:
    """Tell whether a file is a report of one sort, and so may be replaced by another.

    Args:
        html: The file's contents.
        name: The `Page.name` of that sort.
    """
    return PARTS.kicker(name).encode() in html


def with_correction(html: str, correction: Superseded | None) -> str:
    """Put a banner on a report whose verdict was superseded.

    Args:
        html: The rendered report.
        correction: The ledger's entry that supersedes it. With None, nothing changes.
    """
    if correction is None:
        return html
    text = f"Slice {correction.by} replaces this verdict. The reason given: {correction.reason}"
    link = PARTS.link("Read it.", f"../slice-{correction.by}/{REPORT_FILE}")
    return _under_banner(html, "superseded", Html(" ").join((text, link)))


def with_fall(html: str, why: str | None) -> str:
    """Put a banner on a report whose promotion fell when two ledgers were merged.

    Args:
        html: The rendered report.
        why: The reason. With None, nothing changes.
    """
    if why is None:
        return html
    text = f"Since two branches were merged, this verdict promotes nothing: {why}."
    return _under_banner(html, "fallen", text)


def _under_banner(html: str, word: str, text: str) -> str:
    # The report may be an earlier release's, and cannot be rendered again, so its text is edited.
    if f'id="{word}"' in html:
        return html
    return html.replace("<body>", f"<body>\n{PARTS.banner('gate', word.upper(), text, word)}", 1)


class _Notes(mistune.HTMLRenderer):
    """An image is named, not fetched."""

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return f"{text} ({escape(url)})"


def _markdown(text: str) -> Html:
    return Html(mistune.create_markdown(renderer=_Notes(escape=True), plugins=["table"])(text))
