"""The benchmark's report: one HTML file that asks the network for nothing."""

from nbformat import NotebookNode

from aetherjudge.report.page import STANDALONE_TAG, cells_as_html, template
from aetherjudge.speed.results import Speed


def render_speed(speed: Speed, notebook: NotebookNode) -> str:
    cells = [cell for cell in notebook.cells if STANDALONE_TAG not in cell.metadata.get("tags", ())]
    return template("speed.html.j2").render(notes=speed.notes, cells=cells_as_html(cells)) + "\n"
