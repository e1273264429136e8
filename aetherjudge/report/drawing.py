"""A figure once it is drawn: its bytes, its place in a page, and its files."""

import base64
import html
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from aetherjudge.io.files import write_atomically
from aetherjudge.report.markup import PARTS, Html

MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
_PNG_LINK = re.compile(
    r'<figcaption><span>([^<]*)</span>(?:(?!</figure>).)*?href="data:image/png;base64,([^"]*)"', re.DOTALL
)


@dataclass(frozen=True)
class Drawing:
    name: str
    title: str
    files: dict[str, bytes] = field(repr=False)
    """By suffix: `svg`, `png` or both."""
    slice_id: str = ""

    def as_html(self) -> Html:
        """The figure, with a link that saves each file. Without a script, each link holds its own copy."""
        addresses = {
            kind: f"data:{MEDIA_TYPES[kind]};base64,{base64.b64encode(data).decode()}"
            for kind, data in self.files.items()
        }
        stem = file_stem(f"slice-{self.slice_id}-{self.name}" if self.slice_id else self.name)
        # The one that is shown is in the page twice, so it is the smaller.
        return PARTS.figure(self.anchor, self.title, min(addresses.values(), key=len), stem, addresses)

    @property
    def anchor(self) -> str:
        return f"figure-{file_stem(self.name)}"


def file_stem(name: str) -> str:
    """The name without whatever a file system or an address would read as more than a name."""
    return re.sub(r"[^\w.-]+", "-", name).strip(".-")[:100] or "figure"


def unique(name: str, taken: set[str]) -> str:
    """The name, numbered from 2 if it is taken. It is then added to `taken`."""
    free, number = name, 1
    while free.casefold() in taken:
        free = f"{name}-{(number := number + 1)}"
    taken.add(free.casefold())
    return free


def file_drawings(drawings: Iterable[Drawing], folder: Path) -> None:
    """Write each drawing once under its name. A file that a notebook saved there itself stays."""
    taken, filed = set[str](), list[Drawing]()
    for drawing in drawings:
        if drawing not in filed:
            filed.append(drawing)
            stem = unique(file_stem(drawing.name), taken)
            for kind, data in drawing.files.items():
                if not (path := folder / f"{stem}.{kind}").exists():
                    write_atomically(path, data)


def pngs_in(page: str) -> dict[str, bytes]:
    """The PNG of each figure in a rendered page, by title."""
    return {html.unescape(title): base64.b64decode(data) for title, data in _PNG_LINK.findall(page)}
