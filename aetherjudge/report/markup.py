"""Prose and tables that draw themselves in a notebook. Whatever is not `Markup` is escaped."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any, TypeAlias

from markupsafe import Markup

if TYPE_CHECKING:
    import polars as pl

Content: TypeAlias = "str | pl.DataFrame"
NOT_APPLICABLE = "n/a"
_DIGEST_SHOWN = 12


class Html(Markup):
    """Markup that a notebook shows as HTML."""

    def _repr_html_(self) -> str:
        return str(self)

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        # Otherwise a notebook stores all the markup a second time.
        printer.text("(shown as HTML)")


def stack(*parts: Markup) -> Html:
    return Html("\n").join(parts)


def prose(*paragraphs: str) -> Html:
    return stack(*(Html("<p>{}</p>").format(text) for text in paragraphs if text))


def caveat(text: str) -> Html:
    return Html('<p class="caveat">{}</p>').format(text)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, labels: int = 1) -> Html:
    """The first `labels` columns hold words; the rest hold figures, and are set flush right."""

    def line(tag: str, cells: Sequence[object]) -> Html:
        plain, figure = Html("<{0}>{1}</{0}>"), Html('<{0} class="figure">{1}</{0}>')
        marked = ((plain if at < labels else figure).format(tag, cell) for at, cell in enumerate(cells))
        return Html("<tr>{}</tr>").format(Html().join(marked))

    body = stack(*(line("td", row) for row in rows))
    frame = Html('<div class="wide"><table>\n<thead>{}</thead>\n<tbody>\n{}\n</tbody></table></div>')
    return frame.format(line("th", header) if header else "", body)


def marked_up(content: Content) -> Html:
    """Markup as it is, text as a paragraph, and a frame as a table."""
    if isinstance(content, Markup):
        return Html(content)
    if isinstance(content, str):
        return prose(content)
    rows = ([f"{cell:.6g}" if isinstance(cell, float) else cell for cell in row] for row in content.rows())
    return table(content.columns, rows)


def digest_table(digests: Mapping[str, str | None]) -> Html:
    code = Html("<code>{}</code>")
    rows = ((name, code.format((each or "")[:_DIGEST_SHOWN])) for name, each in digests.items())
    return table(("Digest of", "Begins"), rows, labels=2)


def listed(items: Iterable[str]) -> Html:
    return Html("<ul>{}</ul>").format(stack(*map(Html("<li>{}</li>").format, items)))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def share(part: float, whole: float) -> str:
    return f"{part / whole:.0%}" if whole else NOT_APPLICABLE


def signed(number: float | None) -> str:
    return NOT_APPLICABLE if number is None else f"{number:+g}".replace("-", "−") if number else "0"


def styled(*parts: Markup) -> Html:
    """Markup with its style, so that it stands alone. Dollar signs in it are not mathematics."""
    frame = Html('<style>{}</style><div class="aj tex2jax_ignore mathjax_ignore">{}</div>')
    return frame.format(_style(), stack(*parts))


@functools.cache
def _style() -> Html:
    return Html(files("aetherjudge.report").joinpath("templates/notebook.css").read_text("utf-8"))
