"""A report's folder, as a notebook reads it: its record, and its frames, figures and tables by name."""

import base64
import importlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import polars as pl

from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.files import read_text
from aetherjudge.report.chart import Chart
from aetherjudge.report.folder import read_parquet
from aetherjudge.report.markup import Html
from aetherjudge.report.views import find_view

if TYPE_CHECKING:
    from IPython.display import Image

_NO_FRAME = "frames are not committed, so run the slice if it should have one"


class Report:
    """An open report. `views` names the module that draws it, as `Kind.views` does."""

    def __init__(self, folder: Path, record: dict[str, Any], views: str | None) -> None:
        self.folder, self._stored, self._views = folder, record, views

    @property
    def record(self) -> dict[str, Any]:
        """What was found, as plain data: for a slice, all of its verdict.json."""
        return self._stored

    def frame(self, name: str | None = None, role: str = "design") -> pl.DataFrame:
        """A frame that was written to the folder.

        Args:
            name: Its file's, without `.parquet`. By default, the first.
            role: Matters only to a slice that plays benches.
        """
        files = self._frame_files()
        if name is None and not files:
            raise InputError(f"{self._place}: holds no frame; {_NO_FRAME}")
        if (path := files.get(name or next(iter(files), ""))) is None:
            raise InputError(f"{self._place}: {unknown('frame', name or '', files)}; {_NO_FRAME}")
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
        return cast(Chart, self._draw("figure", name, options))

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
        return {
            "".join(data["text/plain"]): Image(base64.b64decode("".join(data["image/png"])), width=840)  # type: ignore[no-untyped-call]
            for data in shown
            if "image/png" in data
        }

    def __repr__(self) -> str:
        return f"<Report: {self.folder.name}>"

    @property
    def _place(self) -> str:
        return str(self.folder)

    def _check_exists(self) -> None:
        """A hook for `OpenSlice`, which can be opened before it has a report, to raise if there is none."""

    def _frame_files(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted(self.folder.glob("*.parquet"))}

    def _draw(self, noun: str, name: str, options: dict[str, Any]) -> object:
        if self._views is None:
            raise InputError(
                f"{self._place}: its kind draws no {noun}; take one from its `audit` or its `figures`"
            )
        self._check_exists()
        module = importlib.import_module(self._views)
        view = find_view(self._place, noun, name, getattr(module, f"{noun.upper()}S", ()), options)
        return view(module.read(self) if hasattr(module, "read") else self)
