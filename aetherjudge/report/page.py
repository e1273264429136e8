"""A report as one HTML file that asks the network for nothing."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import mistune
from markupsafe import escape

from aetherjudge.judge.ledger.events import Superseded
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report import banners
from aetherjudge.report.judgement import gate_table
from aetherjudge.report.markup import Content, Html, marked_up, stack

if TYPE_CHECKING:
    from nbformat import NotebookNode

GATE_TAG = "gate"
"""A notebook cell with this tag goes under the gate's banner. An untagged one is a diagnostic."""
STANDALONE_TAG = "standalone"
"""A cell with this tag serves only the notebook when it is read alone."""

_TEMPLATES = Path(__file__).parent / "templates"
_FALL_ID = 'id="fallen"'
_CORRECTION_ID = 'id="superseded"'


@dataclass(frozen=True)
class Sections:
    """A kind of slice's part of its report.

    Args:
        closing: Sections by title, shown after the gates. Each is text, a polars frame or HTML markup.
        setup: What was done, shown first.
        summary: The main figures, shown with the verdict.
    """

    closing: Mapping[str, Content] = field(default_factory=dict)
    setup: Content = ""
    summary: Content = ""
    _: KW_ONLY
    gate_banner: Html = banners.GATE
    diagnostics_banner: Html = banners.DIAGNOSTICS


@dataclass(frozen=True)
class Page:
    name: str
    title: str
    question: str
    judgement: Judgement | None
    """None in a draft, which opens with `finding`."""
    sections: Sections
    caveats: Sequence[str] = ()
    finding: str = ""
    notes: str = ""
    """The author's hypothesis and postmortem, in Markdown."""
    notebooks: Sequence[NotebookNode] = ()
    footer: str = ""


def render(page: Page) -> str:
    """The verdict, the diagnostics, the gates, then the closing sections."""
    judgement, own = page.judgement, page.sections
    cells = [cell for each in page.notebooks for cell in each.cells if not _tagged(cell, STANDALONE_TAG)]
    diagnostics = cells_as_html([cell for cell in cells if not _tagged(cell, GATE_TAG)])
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
    return (
        template("report.html.j2").render(page=page, sections=filled, summary=marked_up(own.summary)) + "\n"
    )


@functools.cache
def template(name: str) -> jinja2.Template:
    loader = jinja2.FileSystemLoader(_TEMPLATES)
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template(name)


def with_correction(html: str, correction: Superseded | None) -> str:
    """A rendered report, under a banner if its verdict was superseded."""
    if correction is None or _CORRECTION_ID in html:
        return html
    text = f"Slice {correction.by} replaces this verdict. The reason given: {correction.reason}"
    return _under_banner(html, _CORRECTION_ID, "SUPERSEDED", text)


def with_fall(html: str, why: str | None) -> str:
    """A rendered report, under a banner if its promotion fell in a merge."""
    if why is None or _FALL_ID in html:
        return html
    return _under_banner(
        html, _FALL_ID, "FALLEN", f"Since two branches were merged, this verdict promotes nothing: {why}."
    )


def _under_banner(html: str, mark: str, word: str, text: str) -> str:
    banner = Html('<div {} class="banner gate"><strong>{}</strong> {}</div>').format(Html(mark), word, text)
    return html.replace("<body>", f"<body>\n{banner}", 1)


def _tagged(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", ())


def cells_as_html(cells: Sequence[NotebookNode]) -> Html:
    if not cells:
        return Html()
    # These take seconds to import, which a page without notebooks is spared.
    import nbformat
    from nbconvert import HTMLExporter

    exporter = HTMLExporter(  # type: ignore[no-untyped-call]
        template_name="basic",
        raw_template=(_TEMPLATES / "cells.html.j2").read_text(encoding="utf-8"),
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
