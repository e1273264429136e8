"""The benchmark's report: one HTML file that asks the network for nothing."""

from nbformat import NotebookNode

from aetherjudge.aethermancer.speed.results import Speed
from aetherjudge.report.page import STANDALONE_TAG, cells_as_html, template


def render_speed(speed: Speed, notebook: NotebookNode) -> str:
    cells = [cell for cell in notebook.cells if STANDALONE_TAG not in cell.metadata.get("tags", ())]
    return template("speed.html.j2").render(notes=speed.notes, cells=cells_as_html(cells)) + "\n"
