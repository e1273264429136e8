"""What the explorer needs of ipywidgets: making controls, and showing work, errors and interrupts."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from typing import Any

import ipywidgets as ui

from aetherjudge.aethermancer.explore.views import error_view
from aetherjudge.io.errors import InputError
from aetherjudge.report.markup import PARTS, caveat, prose, styled


@contextmanager
def reporting(place: Any, doing: str) -> Iterator[None]:
    """Show an error or an interrupt in `place`, and go on. JupyterLab would put it in a closed log."""
    try:
        yield
    except KeyboardInterrupt:
        place.value = styled(caveat(f"{doing} was interrupted. To go on, choose it again."))
    except InputError as error:
        place.value = styled(caveat(str(error)))
    except (Exception, SystemExit) as error:
        place.value = styled(error_view(doing, error))


@contextmanager
def working(place: Any, doing: str) -> Iterator[None]:
    """As `reporting`, and meanwhile show what is being done, with any progress bar. The work sets `place`."""
    with reporting(place, doing), redirect_stderr(_Progress(place, doing)):
        yield


class _Progress(io.StringIO):
    """Stands for standard error, which a control has no cell to print to, and shows its last line."""

    encoding = "utf-8"

    def __init__(self, place: Any, doing: str) -> None:
        super().__init__()
        self._place, self._said = place, prose(f"{doing}… To stop, interrupt the kernel.")
        place.value = styled(self._said)

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if text.strip():
            self._place.value = styled(self._said, PARTS.code(re.split(r"[\r\n]", text.strip())[-1]))
        return len(text)


def control(kind: Any, description: str, width: int, **settings: Any) -> Any:
    style = {} if kind is ui.Button else {"description_width": "initial"}
    layout = {"width": f"{width}px", "max_width": "95%", "margin": "2px 12px 2px 2px"}
    return kind(description=description, layout=layout, style=style, **settings)


def row(*controls: Any) -> Any:
    return ui.HBox(controls, layout={"flex_flow": "row wrap"})


def offer(dropdown: Any, options: list[tuple[str, Any]]) -> None:
    dropdown.index = None
    dropdown.options = options
    dropdown.index = 0 if options else None


def visible(shown: bool, *controls: Any) -> None:
    for each in controls:
        each.layout.display = "flex" if shown else "none"
