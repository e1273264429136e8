"""One style for every figure: colour-blind safe, and complete enough to be shared alone."""

import base64
import io
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from aetherjudge.io.files import write_atomically
from aetherjudge.report.markup import PARTS, Html

# matplotlib takes a second to load, so only what draws imports it.
if TYPE_CHECKING:
    from matplotlib.figure import Figure, SubFigure

# Okabe and Ito's palette. Where two colours meet, position or marker tells them apart too.
BLUE, SKY, VERMILION, ORANGE = "#0072B2", "#56B4E9", "#D55E00", "#E69F00"
GREEN, PURPLE = "#009E73", "#CC79A7"
INK, MUTED, PALE = "#1F2933", "#5F6B76", "#DDE2E6"
SERIES = ((MUTED, "o"), (BLUE, "s"), (ORANGE, "^"))

_WIDTH_INCHES = 8.4
_DOTS_PER_INCH = 150
_CAPTION_COLUMNS = 140
_CAPTION_LINE_INCHES = 0.145
_TITLE_INCHES = 0.36
# An SVG repeats each text in a comment, where a name's control character would make it unreadable.
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_CLIP_ID = re.compile(rb'(clip-path="url\(#|<clipPath id=")(\w+)')
_STYLE: dict[str, Any] = {
    "font.size": 9.5,
    "text.color": INK,
    # A name with two dollar signs is still a name.
    "text.parse_math": False,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 9.5,
    "grid.color": "#EBEEF0",
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "svg.hashsalt": "aetherjudge",
}


@dataclass(frozen=True, repr=False)
class Chart:
    """A figure, fixed once it is first drawn. A notebook shows it, and `save` files it."""

    name: str
    title: str
    figure: "Figure"
    panel: "SubFigure"
    """The part between the title and the caption, to draw in."""
    _drawings: dict[str, bytes] = field(default_factory=dict, init=False)

    def save(self, folder: Path | str) -> "Chart":
        """Write it as PNG and SVG, under its own name, and give it back to be shown.

        Args:
            folder: Where the two files go. It is made if need be.
        """
        for kind in ("png", "svg"):
            write_atomically(Path(folder) / f"{self.name}.{kind}", self._drawn(kind))
        return self

    def _drawn(self, kind: str) -> bytes:
        if kind in self._drawings:
            return self._drawings[kind]
        drawing = io.BytesIO()
        undated = {"Date": None} if kind == "svg" else None
        with _styled():
            self.figure.savefig(drawing, format=kind, dpi=_DOTS_PER_INCH, metadata=undated)
        # Laying it out once is enough, and a second pass would shift it a little.
        self.figure.set_layout_engine("none")
        data = drawing.getvalue()
        return self._drawings.setdefault(kind, _clean_svg(data) if kind == "svg" else data)

    def as_image(self) -> Html:
        """For a page that no notebook draws."""
        return PARTS.image(self.title, self._embedded())

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, str], dict[str, Any]]:
        data = {"image/png": self._embedded(), "text/plain": self.title}
        return data, {"image/png": {"width": round(_WIDTH_INCHES * 100)}}

    def _embedded(self) -> str:
        # A palette makes the copy that reports embed a third of the size.
        small = io.BytesIO()
        image = Image.open(io.BytesIO(self._drawn("png"))).convert("RGB")
        image.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(small, "png")
        return base64.b64encode(small.getvalue()).decode()


@contextmanager
def chart(name: str, title: str, caption: str, height: float) -> Iterator[Chart]:
    """An empty figure to draw in, `height` inches tall between its title and its caption."""
    from matplotlib.figure import Figure

    lines = textwrap.wrap(caption, _CAPTION_COLUMNS)
    foot = _CAPTION_LINE_INCHES * len(lines) + 0.12
    whole = height + foot + _TITLE_INCHES
    with _styled():
        figure = Figure(figsize=(_WIDTH_INCHES, whole), layout="constrained")
        bands = figure.add_gridspec(3, 1, height_ratios=(_TITLE_INCHES, height, foot), hspace=0)
        panel = figure.add_subfigure(bands[1], facecolor="none")
        figure.text(0.01, 1 - 0.08 / whole, title, size=12, weight="bold", va="top")
        figure.text(0.01, 0.06 / whole, "\n".join(lines), size=7.5, color=MUTED, va="bottom")
        yield Chart(name, title, figure, panel)


@contextmanager
def _styled() -> Iterator[None]:
    import matplotlib.style

    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # A letter that the font lacks is drawn as a box, and the page's text still has it.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def _clean_svg(svg: bytes) -> bytes:
    """Clips are numbered. Matplotlib names each by a hash of its box, whose last digits vary between runs."""
    numbers: dict[bytes, int] = {}
    svg = _CLIP_ID.sub(
        lambda found: b"%sclip%d" % (found[1], numbers.setdefault(found[2], len(numbers))), svg
    )
    return _NOT_XML.sub(b" ", svg)
