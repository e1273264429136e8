"""The page builder. Every report is one HTML file that asks the network for nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any

import mistune
from markupsafe import escape

from aetherjudge.judge.ledger.events import Superseded
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report import banners
from aetherjudge.report.markup import PARTS, TEMPLATES, Content, Html, gate_table, marked_up, stack, template

if TYPE_CHECKING:
    from nbformat import NotebookNode

GATE_TAG = "gate"
"""A notebook cell with this tag goes under the gate's banner. An untagged one is a diagnostic."""
STANDALONE_TAG = "standalone"
"""A cell with this tag serves only the notebook when it is read alone."""


@dataclass(frozen=True)
class Sections:
    """A kind of slice's part of its report.

    Args:
        closing: Sections by title, shown after the gates. Each is text, a frame or HTML markup.
        setup: What was done, shown first.
        summary: The main figures, shown with the verdict.
        gate_banner: Stands over the gates, to say what the verdict rests on.
        diagnostics: Shown before those of the notebooks.
        diagnostics_banner: Stands over the notebooks' diagnostics, to say that no verdict rests on them.
    """

    closing: Mapping[str, Content] = field(default_factory=dict)
    setup: Content = ""
    summary: Content = ""
    _: KW_ONLY
    gate_banner: Html = banners.GATES
    diagnostics: Content = ""
    diagnostics_banner: Html = banners.DIAGNOSTICS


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
        opening: For a page that judges nothing, what it shows instead of a verdict.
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


def render(page: Page) -> str:
    """Write a page as HTML: the verdict, the diagnostics, the gates, and then the closing sections.

    Args:
        page: What to show. Empty sections are left out.
    """
    judgement, own = page.judgement, page.sections
    cells = [cell for each in page.notebooks for cell in each.cells]
    explored = cells_as_html([cell for cell in cells if not _tagged(cell, GATE_TAG)])
    diagnostics = stack(*filter(None, (marked_up(own.diagnostics), explored)))
    results = cells_as_html([cell for cell in cells if _tagged(cell, GATE_TAG)])
    sections = {
        "The experiment": stack(marked_up(own.setup), _markdown(page.notes)),
        "Diagnostics": stack(own.diagnostics_banner, diagnostics) if diagnostics else Html(),
    }
    if judgement and judgement.gates:
        sections["Gates"] = stack(own.gate_banner, gate_table(judgement.gates), results)
    else:
        sections["Results"] = results
    sections |= {title: marked_up(body) for title, body in own.closing.items()}
    filled = {title: body for title, body in sections.items() if body.strip()}
    layout = template(TEMPLATES / "report.html.j2")
    return layout.render(page=page, sections=filled, summary=marked_up(own.summary)) + "\n"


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
    return _under_banner(html, "superseded", text)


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


def _tagged(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", ())


def cells_as_html(cells: Sequence[NotebookNode]) -> Html:
    """Show the prose and the outputs of an executed notebook, without its code.

    Args:
        cells: The cells to show. Those with `STANDALONE_TAG` are left out.
    """
    if not (cells := [cell for cell in cells if not _tagged(cell, STANDALONE_TAG)]):
        return Html()
    # These take seconds to import, which a page without notebooks is spared.
    import nbformat
    from nbconvert import HTMLExporter

    exporter = HTMLExporter(  # type: ignore[no-untyped-call]
        template_name="basic",
        raw_template=(TEMPLATES / "cells.html.j2").read_text(encoding="utf-8"),
        exclude_input=True,
        exclude_raw=True,
        exclude_anchor_links=True,
    )
    # Cell ids are unique only within one notebook.
    renumbered = [{**cell, "id": f"cell-{at}"} for at, cell in enumerate(cells)]
    notebook = {"cells": renumbered, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    body, _ = exporter.from_notebook_node(nbformat.from_dict(notebook))  # type: ignore[no-untyped-call]
    return Html(body.strip())


class _Notes(mistune.HTMLRenderer):
    """Headings sit under the page's own, and an image is named, not fetched."""

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        return super().heading(text, min(level + 2, 6), **attrs)

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return f"{text} ({escape(url)})"


def _markdown(text: str) -> Html:
    return Html(mistune.create_markdown(renderer=_Notes(escape=True), plugins=["table"])(text))
