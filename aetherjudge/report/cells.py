"""Executed notebooks as part of a page: their prose and outputs, with the code folded away."""

from __future__ import annotations

import base64
import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from aetherjudge.report.drawing import MEDIA_TYPES, Drawing
from aetherjudge.report.markup import PARTS, TEMPLATES, Html

if TYPE_CHECKING:
    from nbconvert import HTMLExporter
    from nbformat import NotebookNode

GATE_TAG = "gate"
"""A cell with this tag goes under the gate's banner. An untagged one is a diagnostic."""
STANDALONE_TAG = "standalone"
"""A cell with this tag serves only the notebook when it is read alone."""
MAIN_TAG = "main"
"""The cell whose figure opens the report, unless its kind of slice gives one."""
ANSWER_TAG = "answer"
"""A cell that says what was found. It closes the report."""
_PARAMETER_TAGS = {"parameters", "injected-parameters"}


def tags(cell: NotebookNode) -> set[str]:
    return set(cell.metadata.get("tags", ()))


def drawings(cells: Iterable[NotebookNode]) -> Iterator[Drawing]:
    """The figures that the cells show."""
    return filter(None, (_drawing(output) for cell in cells for output in cell.get("outputs", ())))


def _drawing(output: NotebookNode) -> Drawing | None:
    data, chart = output.get("data", {}), output.get("metadata", {}).get("chart", {})
    if "text/html" in data:
        return None
    files = {
        kind: data[media].encode() if kind == "svg" else base64.b64decode(data[media])
        for kind, media in MEDIA_TYPES.items()
        if media in data
    }
    # Any other picture's text is only its repr.
    title = data.get("text/plain", "") if chart else "A figure of the notebook"
    return Drawing(chart.get("name", "untitled"), title, files, chart.get("slice", "")) if files else None


def cells_as_html(cells: Sequence[NotebookNode], lifted: Drawing | None = None) -> Html:
    """Show some cells of one notebook. It is empty if they hold nothing but code.

    Args:
        cells: The cells to show. Code that gives no output shares a fold with the code that follows it.
        lifted: A figure that the page shows elsewhere, and that is only linked to here.
    """
    if not any(cell.cell_type == "markdown" or cell.get("outputs") for cell in cells):
        return Html()
    shown: list[dict[str, Any]] = []
    sources: list[NotebookNode] = []
    for cell in cells:
        if cell.cell_type == "code":
            sources += [cell] if cell.source.strip() else []
            if cell.outputs:
                shown.append(_code_cell(sources, [_as_shown(each, lifted) for each in cell.outputs]))
                sources = []
        elif cell.cell_type == "markdown":
            # Parameters come before a notebook's first heading, and belong under it.
            if not all(tags(each) & _PARAMETER_TAGS for each in sources):
                shown.append(_code_cell(sources, []))
                sources = []
            shown.append(cell)
    return _exported([*shown, _code_cell(sources, [])])


def _as_shown(output: NotebookNode, lifted: Drawing | None) -> dict[str, Any]:
    if (drawing := _drawing(output)) is None:
        return output
    return _html(
        PARTS.figure_above(drawing.anchor, drawing.title) if drawing == lifted else drawing.as_html()
    )


def _html(markup: Html) -> dict[str, Any]:
    return {"output_type": "display_data", "data": {"text/html": str(markup)}, "metadata": {}}


def _code_cell(sources: Sequence[NotebookNode], outputs: list[dict[str, Any]]) -> dict[str, Any]:
    fold = [_html(PARTS.folded_code([each.source.strip() for each in sources]))] if sources else []
    return {"cell_type": "code", "source": "", "execution_count": None, "outputs": fold + outputs}


def _exported(cells: Sequence[dict[str, Any]]) -> Html:
    import nbformat

    valid = [{**cell, "id": f"cell-{at}", "metadata": {}} for at, cell in enumerate(cells)]
    notebook = {"cells": valid, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    body, _ = _exporter().from_notebook_node(nbformat.from_dict(notebook))  # type: ignore[no-untyped-call]
    return Html(body.strip())


@functools.cache
def _exporter() -> HTMLExporter:
    # It takes seconds to import, which a page without notebooks is spared.
    from nbconvert import HTMLExporter

    return HTMLExporter(  # type: ignore[no-untyped-call]
        template_name="basic",
        raw_template=(TEMPLATES / "cells.html.j2").read_text(encoding="utf-8"),
        exclude_input=True,
        exclude_anchor_links=True,
    )
