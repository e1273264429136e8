"""Prose and tables, for a page or a notebook. Text is escaped unless it is already `Markup`."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from markupsafe import Markup

from aetherjudge.io.frames import as_frame
from aetherjudge.judge.verdict import Gate, Judgement, with_tags

if TYPE_CHECKING:
    import jinja2
    import polars as pl

Content: TypeAlias = "str | pl.DataFrame"
NOT_APPLICABLE = "n/a"
TEMPLATES = Path(__file__).parent / "templates"
_DIGEST_SHOWN = 12


class Html(Markup):
    """Markup that a notebook shows as HTML."""

    def _repr_html_(self) -> str:
        return str(self)

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        # Otherwise a notebook stores all the markup a second time.
        printer.text("(shown as HTML)")


@functools.cache
def template(path: Path) -> "jinja2.Template":
    """Load a Jinja template, with escaping on.

    Args:
        path: Its file. It may extend, import or include the files beside it and those in `TEMPLATES`.
    """
    # Commands that only print text import this module too, and should not wait for Jinja.
    import jinja2

    loader = jinja2.FileSystemLoader([path.parent, TEMPLATES])
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    return environment.get_template(path.name)


class Macros:
    """The macros of a template, as methods that return `Html`.

    Args:
        path: The template's file, which is read at the first call.
    """

    def __init__(self, path: Path) -> None:
        self._path = path

    def __getattr__(self, name: str) -> Callable[..., Html]:
        macro = getattr(template(self._path).module, name)
        return lambda *arguments: Html(macro(*arguments))


PARTS = Macros(TEMPLATES / "parts.html.j2")
"""The shared pieces, such as `PARTS.heading(text)`. Those that need some Python have a function below."""


def stack(*parts: Markup) -> Html:
    """Set pieces of markup one under another.

    Args:
        parts: The pieces, from the top.
    """
    return Html("\n").join(parts)


def prose(*paragraphs: str) -> Html:
    """Make paragraphs.

    Args:
        paragraphs: The text of each. Empty ones are left out.
    """
    return stack(*(PARTS.paragraph(text) for text in paragraphs if text))


def caveat(text: str) -> Html:
    """Make a highlighted paragraph.

    Args:
        text: What the reader must not miss.
    """
    return PARTS.caveat(text)


def listed(items: Iterable[str]) -> Html:
    """Make a bulleted list.

    Args:
        items: The text of each bullet.
    """
    return PARTS.listed(items)


def folded(title: str, body: Html) -> Html:
    """Hide markup until the reader asks for it.

    Args:
        title: The line to click on.
        body: What it reveals.
    """
    return PARTS.folded(title, body)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, labels: int = 1) -> Html:
    """Make a table.

    Args:
        header: The columns' titles. If it is empty, the table has none.
        rows: The cells of each row.
        labels: How many of the first columns hold words. The rest hold figures, and are set flush right.
    """
    return PARTS.table(header, rows, range(labels))


def _is_figure(cell: object) -> bool:
    return str(cell).lstrip("+-−[(<≤≥> ")[:1].isdigit() or str(cell) in ("", NOT_APPLICABLE)


def marked_up(content: Content) -> Html:
    """Turn what a section holds into markup.

    Args:
        content: Markup stays as it is, text becomes a paragraph, and a frame becomes a table.
    """
    if isinstance(content, Markup):
        return Html(content)
    if isinstance(content, str):
        return prose(content)
    frame = as_frame(content)
    rows = (
        [
            NOT_APPLICABLE if cell is None else f"{cell:.6g}" if isinstance(cell, float) else cell
            for cell in row
        ]
        for row in frame.rows()
    )
    labels = [at for at, column in enumerate(frame) if not (at and all(map(_is_figure, column.drop_nulls())))]
    return PARTS.table(frame.columns, rows, labels)


def show(content: Content) -> Html:
    """Show a sentence or a table in a notebook, and so in its report. Text stays text.

    Args:
        content: Text becomes a paragraph, and a polars or pandas frame a table with all its rows.
    """
    return marked_up(content)


def digest_table(digests: Mapping[str, str | None]) -> Html:
    """Show the first characters of some digests.

    Args:
        digests: Each digest, by the name of what it covers.
    """
    rows = ((name, PARTS.code((each or "")[:_DIGEST_SHOWN])) for name, each in digests.items())
    return table(("Digest of", "Begins"), rows, labels=2)


def ruling(judgement: Judgement) -> Html:
    """Show the finding, and then the verdict with its reasons.

    Args:
        judgement: What the judge said.
    """
    finding = PARTS.lead(judgement.finding) if judgement.finding else Html()
    verdict = PARTS.heading(with_tags(judgement.verdict, judgement.tags))
    return stack(finding, verdict, prose(*judgement.reasons))


def gate_table(gates: Sequence[Gate]) -> Html:
    """Show which gates passed and which failed.

    Args:
        gates: A judgement's gates. Those that do not apply are folded away under the table.
    """
    applied = [each for each in gates if each.status in ("passed", "failed")]
    shown = PARTS.gate_table(applied)
    if not (idle := [f"{each.name}: {each.finding}" for each in gates if each not in applied]):
        return shown
    return stack(shown, folded(f"Not applicable: {count(len(idle), 'gate')}", listed(idle)))


def styled(*parts: Markup) -> Html:
    """Add the style that markup needs in a notebook, where dollar signs in it are then not mathematics.

    Args:
        parts: The pieces, from the top.
    """
    return PARTS.styled(stack(*parts))


def count(number: int, noun: str) -> str:
    """Write a number with its noun, as in "1,200 pairs".

    Args:
        number: How many.
        noun: The singular.
    """
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def share(part: float, whole: float) -> str:
    """Write a fraction as a whole percentage.

    Args:
        part: The numerator.
        whole: The denominator. If it is 0, the result is "n/a".
    """
    return f"{part / whole:.0%}" if whole else NOT_APPLICABLE


def signed(number: float | None) -> str:
    """Write a number with its sign, as in "+3".

    Args:
        number: With None, the result is "n/a".
    """
    return NOT_APPLICABLE if number is None else f"{number:+g}".replace("-", "−") if number else "0"
