"""A report's folder, as a notebook reads it: its record, and its frames, figures and tables by name."""

import base64
import importlib
import json
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import polars as pl

from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.files import read_text
from aetherjudge.report.chart import Chart, chart, drawn_for
from aetherjudge.report.drawing import pngs_in
from aetherjudge.report.folder import REPORT_FILE, read_parquet
from aetherjudge.report.markup import Html, count
from aetherjudge.report.views import find_view, view_name

if TYPE_CHECKING:
    from IPython.display import Image

_NO_FRAME = "frames are not committed, so run the slice if it should have one"


class Report:
    """An open report. `views` names the module that draws it, as `Kind.views` does.

    Attributes:
        sample: How many clusters a missing frame is made from; None for all.
        sampling: What a reader must know of the frames that were sampled. Empty while all are whole.
    """

    def __init__(
        self, folder: Path, record: dict[str, Any], views: str | None, sample: int | None = None
    ) -> None:
        if sample is not None and not (isinstance(sample, int) and sample > 0):
            raise InputError(f"sample is {sample!r}; give a whole number above 0, or None for everything")
        self.folder, self._stored, self._views = folder, record, views
        self.sample, self.sampling = sample, ""
        self._made: dict[object, pl.DataFrame] = {}

    @property
    def record(self) -> dict[str, Any]:
        """What was found, as plain data: for a slice, all of its verdict.json."""
        return self._stored

    def frame(self, name: str | None = None, role: str = "design") -> pl.DataFrame:
        """A frame that was written to the folder. If it is missing, it is made again where that can be.

        Args:
            name: Its file's, without `.parquet`. By default, the first.
            role: Matters only to a slice that plays benches.
        """
        files = self._frame_files()
        makers = {view_name(each.__name__): each for each in self._offered("FRAMES")}
        wanted = view_name(name or next(iter([*files, *makers]), ""))
        if wanted in makers and wanted not in map(view_name, files):
            if wanted not in self._made:
                self._made[wanted] = makers[wanted](self)
            return self._made[wanted]
        if name is None and not files:
            raise InputError(f"{self._place}: holds no frame; {_NO_FRAME}")
        if (path := files.get(name or next(iter(files), ""))) is None:
            raise InputError(f"{self._place}: {unknown('frame', name or '', [*files, *makers])}; {_NO_FRAME}")
        try:
            return read_parquet(path)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{path}: is damaged; run the slice again, which writes it anew") from error

    def figure(self, name: str, **options: Any) -> Chart:
        """A figure drawn anew, to show, restyle or save.

        Args:
            name: As the shipped notebooks have it. An unknown name's error lists the others.
            **options: The figure's own, such as `cell`.
        """
        with drawn_for(self._stored.get("slice", "")):
            return cast(Chart, self._draw("figure", name, options))

    def chart(
        self, name: str, title: str, caption: str = "", height: float = 3.0
    ) -> AbstractContextManager[Chart]:
        """An empty figure of your own, in the reports' style. Draw on its `panel` inside a `with` block.

        Args:
            name: What it is saved and linked as.
            title: What it shows.
            caption: How to read it. The slice, its data and any sampling are added.
            height: In inches, between the title and the caption.
        """
        slice_id = self._stored.get("slice", "")
        source = "" if slice_id else f"AetherJudge, {self.folder.name}."
        data = ", ".join(dict.fromkeys(_corpora(self._stored)))
        parts = caption, data and f"Data: {data}.", self.sampling, source
        return chart(name, title, " ".join(filter(None, parts)), height, slice_id)

    def note_sample(self, taken: int, whole: int, cluster: str) -> None:
        """Say that a frame was made from only some of its clusters, if it was.

        Args:
            taken: How many it was made from.
            whole: How many the report's figures rest on.
            cluster: The word for one, such as "combat".
        """
        said = f"A sample: {taken:,} of {count(whole, cluster)}."
        if taken < whole and said not in self.sampling:
            self.sampling = f"{self.sampling} {said}".strip()
            print(f"{said} Its figures will differ from the report's. Set sample = None for them all.")

    def table(self, name: str, **options: Any) -> Html:
        """A table with the sentences that explain it, for a notebook to show.

        Args:
            name: As the shipped notebooks have it. An unknown name's error lists the others.
            **options: The table's own, such as `cell`.
        """
        return cast(Html, self._draw("table", name, options))

    @property
    def figures(self) -> dict[str, "Image"]:
        """Every figure of the report, by title, as it was published. They need no trials."""
        from IPython.display import Image

        self._check_exists()
        shown = (
            output.get("data", {})
            for path in sorted(self.folder.glob("*.ipynb"))
            for cell in json.loads(read_text(path))["cells"]
            for output in cell.get("outputs", ())
        )
        pngs = {
            "".join(data["text/plain"]): base64.b64decode("".join(data["image/png"]))
            for data in shown
            if "image/png" in data
        }
        # The page also has the figures that no notebook draws.
        page = pngs_in(read_text(path)) if (path := self.folder / REPORT_FILE).exists() else {}
        pngs |= {title: png for title, png in page.items() if png not in pngs.values()}
        return {title: Image(png, width=840) for title, png in pngs.items()}  # type: ignore[no-untyped-call]

    def __repr__(self) -> str:
        return f"<Report: {self.folder.name}>"

    @property
    def _place(self) -> str:
        return str(self.folder)

    def _check_exists(self) -> None:
        """A hook for `OpenSlice`, which can be opened before it has a report, to raise if there is none."""

    def _frame_files(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted(self.folder.glob("*.parquet"))}

    def _offered(self, listed: str) -> list[Any]:
        return list(getattr(importlib.import_module(self._views), listed, ())) if self._views else []

    def _draw(self, noun: str, name: str, options: dict[str, Any]) -> object:
        if self._views is None:
            raise InputError(
                f"{self._place}: its kind draws no {noun}; take one from its `audit` or its `figures`"
            )
        self._check_exists()
        module = importlib.import_module(self._views)
        subject = module.read(self) if hasattr(module, "read") else self
        return find_view(self._place, noun, name, getattr(module, f"{noun.upper()}S", ()), options, subject)()


def _corpora(record: dict[str, Any]) -> Iterator[str]:
    """Each corpus that a record names at its top, with where it came from."""
    listed = record.get("corpora")
    own = {"id": record.get("corpus"), "provenance": record.get("provenance")}
    for each in (*(listed.values() if isinstance(listed, dict) else ()), own):
        if isinstance(each, dict) and isinstance(each.get("id"), str) and each.get("provenance"):
            yield f"corpus {each['id']} ({each['provenance']})"
