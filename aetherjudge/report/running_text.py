"""Edits to a rendered page's text: links to terms and to slices, and folds round long logs.

The markup is scanned, not parsed and written again, so all that is not edited keeps its bytes.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from markupsafe import escape

from aetherjudge.report.glossary import Term
from aetherjudge.report.markup import PARTS, Html, count, folded

# A banner's wording is fixed, so it is passed over whole, as a tag is.
_TAG = re.compile(
    r"""(<!--.*?-->|<div [^>]*class="banner .*?</div>|</?[a-zA-Z](?:"[^"]*"|'[^']*'|[^'">])*>)""", re.DOTALL
)
_NAME = re.compile(r"<(/?)([\w-]*)")
_PRE_OR_FOLD = re.compile(r"<(/?)details\b|<pre\b[^>]*>(.*?)</pre>", re.DOTALL)
_NOT_PROSE = frozenset(
    ("a", "code", "pre", "summary", "figure", "style", "script", "svg", "textarea", "h1", "h2", "h3", "h4")
)
_LONGEST_UNFOLDED = 20
_LINE_LENGTH = 120


def link_terms(body: Html, terms: Sequence[Term]) -> tuple[Html, list[Term]]:
    """Link the first use of each term to its entry. Also returns the terms that were used."""
    known = {
        form: term
        for term in terms
        for spelling in term.spellings
        for cased in (spelling, spelling[0].upper() + spelling[1:])
        for form in (cased, f"{cased}s")
    }
    # Part of a name, as "beam" is of beam-rerank-v1, is no use of the term.
    pattern = re.compile(rf"(?<![\w/:=.&-])(?:{_any_of(known)})(?![\w/=-]|[.:]\w)")
    used: list[Term] = []

    def linked(found: re.Match[str]) -> str:
        if (term := known[found[0]]) in used:
            return found[0]
        used.append(term)
        return PARTS.term(found[0], term.anchor, term.meaning.replace("`", ""))

    # A phone hides the head of a wide table, and a fold hides its text.
    edited = _edit_prose(body, lambda text: pattern.sub(linked, text), _NOT_PROSE | {"th", "details"})
    return edited, sorted(used, key=lambda term: term.name.casefold())


def link_slices(body: Html, addresses: Mapping[str, str]) -> Html:
    """Link each mention such as "slice 4" or "slices 8 and 9" to that slice's address."""
    if not addresses:
        return body
    names = {str(escape(name)): name for name in addresses}
    one = rf"(?:{_any_of(names)})(?![\w-]|\.\w)"
    mention = re.compile(rf"\b([Ss]lice\s)({one})|\b([Ss]lices\s)({one}(?:(?:,|,? and| to)\s{one})*)")

    def link(found: re.Match[str]) -> str:
        return PARTS.link(names[found[0]], addresses[names[found[0]]])

    def linked(found: re.Match[str]) -> str:
        return (found[1] or found[3]) + re.sub(rf"(?<!\S){one}", link, found[2] or found[4])

    return _edit_prose(body, lambda text: mention.sub(linked, text), _NOT_PROSE)


def fold_logs(body: Html) -> Html:
    """Fold each long block of preformatted text that is not in a fold already."""
    depth = 0

    def edited(found: re.Match[str]) -> str:
        nonlocal depth
        if found[2] is None:
            depth += -1 if found[1] else 1
            return found[0]
        lines = found[2].splitlines()
        if depth or sum(1 + len(line) // _LINE_LENGTH for line in lines) <= _LONGEST_UNFOLDED:
            return found[0]
        return folded(f"Show {count(len(lines), 'line')}", Html(found[0]))

    return Html(_PRE_OR_FOLD.sub(edited, body))


def _any_of(texts: Collection[str]) -> str:
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"


def _edit_prose(body: Html, edit: Callable[[str], str], skipped: Collection[str]) -> Html:
    def pieces() -> Iterator[str]:
        depth = 0
        for at, piece in enumerate(_TAG.split(str(body))):
            if at % 2 and (tag := _NAME.match(piece)) and tag[2].lower() in skipped:
                depth = max(0, depth - 1) if tag[1] else depth + 1
            yield piece if at % 2 or depth else edit(piece)

    return Html("".join(pieces()))
