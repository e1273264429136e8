"""One style for every figure: colour-blind safe, and complete enough to be shared alone."""

import base64
import io
import math
import re
import sys
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import quote

from PIL import Image, PngImagePlugin

from aetherjudge.io.errors import InputError
from aetherjudge.io.files import write_atomically
from aetherjudge.report.drawing import MEDIA_TYPES, Drawing, file_stem
from aetherjudge.report.markup import Html
from aetherjudge.report.svg import compact

# matplotlib takes a second to load, so only what draws imports it.
if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure
    from matplotlib.lines import Line2D
    from matplotlib.text import Annotation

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
_TITLE_COLUMNS = 74
_TITLE_LINE_INCHES = 0.21
_LABEL_POINTS = 12
_MOST_VECTOR_POINTS = 500
_OTHER_PICTURES = (".pdf", ".eps", ".jpg", ".jpeg", ".gif", ".tif", ".tiff", ".webp")
_MARK = re.compile(rb"aetherjudge-slice:[^;]*;")
_SLICE = ContextVar("slice", default="")
_STYLE: dict[str, Any] = {
    "font.size": 9.5,
    "text.color": INK,
    # A name with two dollar signs is still a name.
    "text.parse_math": False,
    "axes.prop_cycle": f"cycler(color={[BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, MUTED]})",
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
    # Text stays text, to be searched and edited. Where the first font is missing, the second is as wide.
    "svg.fonttype": "none",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "svg.hashsalt": "aetherjudge",
}


@dataclass(frozen=True, repr=False)
class Chart:
    """A figure. A notebook shows it and `save` files it, each as it looks at that moment."""

    name: str
    title: str
    figure: "Figure"
    panel: "SubFigure"
    """The part between the title and the caption, to draw in."""
    slice_id: str = ""
    _labels: list["Annotation"] = field(default_factory=list, init=False)

    def save(self, folder: Path | str) -> "Chart":
        """Write it to a folder or a file, and give it back to be shown.

        Args:
            folder: A folder, made if need be, gets NAME.png and NAME.svg. If those are there and are not
                this slice's, it gets slice-ID-NAME.png and .svg. A path ending in .png or .svg is one file.
        """
        path = Path(folder)
        suffix = "" if path.is_dir() else path.suffix.lower()
        if suffix in _OTHER_PICTURES:
            raise InputError(f"{path}: a chart is saved as PNG or SVG; end the name in .png or .svg")
        if suffix[1:] in MEDIA_TYPES:
            write_atomically(path, self._drawn()[suffix[1:]])
            return self
        stem = self._stem_in(path)
        for kind, data in self._drawn().items():
            write_atomically(path / f"{stem}.{kind}", data)
        return self

    def label_line(self, line: "Line2D", text: str = "") -> None:
        """Name a line at its right end and in its colour, in place of a legend. Labels keep apart.

        Args:
            line: One of those that `axes.plot` returns, or an `axhline`.
            text: By default, the line's `label`.
        """
        import numpy as np

        points = [(x, y) for x, y in np.asarray(line.get_xydata()) if math.isfinite(x + y)]
        if points and (axes := cast("Axes | None", line.axes)):
            label = axes.annotate(
                text or str(line.get_label()),
                max(reversed(points), key=lambda point: point[0]),
                (6, 0),
                # A level line across the axes, such as a gate, is not placed by the data alone.
                xycoords="data" if line.get_transform() == axes.transData else line.get_transform(),
                textcoords="offset points",
                color=line.get_color(),
                va="center",
            )
            self._labels.append(label)

    def drawing(self) -> Drawing:
        """As a report holds it. A palette makes its PNG a third of the size."""
        files, small, notes = self._drawn(), io.BytesIO(), PngImagePlugin.PngInfo()
        notes.add_text("Source", self._mark)
        image = Image.open(io.BytesIO(files["png"])).convert("RGB")
        image = image.quantize(64, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        image.save(small, "png", optimize=True, pnginfo=notes)
        return Drawing(self.name, self.title, files | {"png": small.getvalue()}, self.slice_id)

    def as_image(self) -> Html:
        """For a page that no notebook draws."""
        return self.drawing().as_html()

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, str], dict[str, Any]]:
        files = self.drawing().files
        data = {
            "image/png": base64.b64encode(files["png"]).decode(),
            "image/svg+xml": files["svg"].decode(),
            "text/plain": self.title,
        }
        return data, {
            "image/png": {"width": round(_WIDTH_INCHES * 100)},
            "chart": {"name": self.name, "slice": self.slice_id},
        }

    @property
    def _mark(self) -> str:
        """Stands in each file's metadata, so that a later save knows whose chart it would replace."""
        return f"aetherjudge-slice:{quote(self.slice_id)};" if self.slice_id else ""

    def _stem_in(self, folder: Path) -> str:
        plain = file_stem(self.name)
        there = (path for kind in MEDIA_TYPES if (path := folder / f"{plain}.{kind}").is_file())
        if all(b"".join(_MARK.findall(path.read_bytes())).decode() == self._mark for path in there):
            return plain
        stem = file_stem(f"slice-{self.slice_id}-{plain}" if self.slice_id else f"{plain}-2")
        print(f"{folder / plain}: is another chart, so this one is saved as {stem}", file=sys.stderr)
        return stem

    def _drawn(self) -> dict[str, bytes]:
        png, svg, layout = io.BytesIO(), io.BytesIO(), self.figure.get_layout_engine()
        unsigned = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        source = {"Source": self._mark or None}
        with _styled():
            _tidy(self.figure)
            _spread(self._labels)
            self.figure.savefig(png, format="png", dpi=_DOTS_PER_INCH, metadata=source)
            # One layout serves both files. The next drawing gets its own, since a label may have grown.
            self.figure.set_layout_engine(None)
            try:
                self.figure.savefig(svg, format="svg", dpi=_DOTS_PER_INCH, metadata=unsigned | source)
            finally:
                self.figure.set_layout_engine(layout)
        return {"svg": compact(svg.getvalue().decode()).encode(), "png": png.getvalue()}


@contextmanager
def drawn_for(slice_id: str) -> Iterator[None]:
    """Every chart that is begun within this block names that slice."""
    token = _SLICE.set(slice_id)
    try:
        yield
    finally:
        _SLICE.reset(token)


@contextmanager
def chart(name: str, title: str, caption: str, height: float, slice_id: str = "") -> Iterator[Chart]:
    """An empty figure to draw in, `height` inches tall between its title and its caption."""
    from matplotlib.figure import Figure

    slice_id = slice_id or _SLICE.get()
    if slice_id and (source := f"AetherJudge, slice {slice_id}") not in caption:
        caption = f"{caption} {source}.".strip()
    heading, lines = textwrap.wrap(title, _TITLE_COLUMNS), textwrap.wrap(caption, _CAPTION_COLUMNS)
    head = _TITLE_INCHES + _TITLE_LINE_INCHES * len(heading[1:])
    foot = _CAPTION_LINE_INCHES * len(lines) + 0.12
    whole = head + height + foot
    with _styled():
        figure = Figure(figsize=(_WIDTH_INCHES, whole), layout="constrained")
        bands = figure.add_gridspec(3, 1, height_ratios=(head, height, foot), hspace=0)
        panel = figure.add_subfigure(bands[1], facecolor="none")
        figure.text(0.01, 1 - 0.08 / whole, "\n".join(heading), size=12, weight="bold", va="top")
        figure.text(0.01, 0.06 / whole, "\n".join(lines), size=7.5, color=MUTED, va="bottom")
        yield Chart(name, title, figure, panel, slice_id)


@contextmanager
def _styled() -> Iterator[None]:
    import matplotlib.style

    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # A letter that the font lacks is drawn as a box, and the page's text still has it.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def _tidy(figure: "Figure") -> None:
    """Mend two defaults of matplotlib that suit no report."""
    import numpy as np
    from matplotlib.ticker import LogFormatter, LogFormatterMathtext

    for axes in figure.axes:
        # A logarithmic axis writes its ticks as mathematics, which this style does not parse.
        for axis in (axes.xaxis, axes.yaxis):
            if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
                axis.set_major_formatter("{x:,.10g}")
            if isinstance(axis.get_minor_formatter(), LogFormatterMathtext):
                axis.set_minor_formatter(LogFormatter())
        # A cloud of points would make an SVG of megabytes, so there it becomes a picture.
        clouds = [(each, np.shape(each.get_offsets())[0]) for each in axes.collections]
        dots = [(each, np.size(each.get_xdata())) for each in axes.lines if each.get_marker() != "None"]
        if sum(size for _, size in (*clouds, *dots)) > _MOST_VECTOR_POINTS:
            for each, _ in (*clouds, *dots):
                each.set_rasterized(True)


def _spread(labels: list["Annotation"]) -> None:
    """Move a label up where it would cover the one below."""
    placed: list[tuple[object, float, float]] = []
    ends = []
    for label in labels:
        if axes := label.axes:
            axes.autoscale_view()
            placing: Any = axes.transData if label.xycoords == "data" else label.xycoords
            x, y = placing.transform(label.xy) * 72 / axes.figure.dpi
            ends.append((y, x, label))
    for y, x, label in sorted(ends, key=lambda end: end[0]):
        below = [
            top for axes, left, top in placed if axes is label.axes and abs(left - x) < 6 * _LABEL_POINTS
        ]
        height = max([y, *(top + _LABEL_POINTS for top in below)])
        label.set_y(height - y)
        placed.append((label.axes, x, height))
