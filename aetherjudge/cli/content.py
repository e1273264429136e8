"""`aetherjudge content`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from aetherjudge.cli.options import ContentOption
from aetherjudge.cli.output import JsonOption, bullets, show, table

if TYPE_CHECKING:
    from aetherjudge.aethermancer.combat.coverage import TableCoverage


def content(content: ContentOption = None, as_json: JsonOption = False) -> None:
    """List what is modelled fully, partly or not at all. With --content, it checks your tables too."""
    from aetherjudge.aethermancer.combat.content import load_content
    from aetherjudge.aethermancer.combat.coverage import UNMODELLED, coverage

    loaded = load_content(content)
    tables = coverage(loaded)
    counts = {
        name: {"full": len(each.full), "partial": len(each.partial), "none": len(each.none)}
        for name, each in tables.items()
    }
    rows = [(name, sum(each.values()), *each.values()) for name, each in counts.items()]
    blocks = [
        table(("table", "rows", "fully", "partly", "not at all"), rows),
        f"Not modelled: {', '.join(UNMODELLED)}.\n"
        "Fully means that every clause is encoded. Nothing was checked against the running game.",
        *(block for name, each in tables.items() for block in bullets(f"{name}:", _lines(each))),
        f"Content fingerprint: {loaded.fingerprint}",
    ]
    data = {
        "counts": counts,
        "tables": {name: asdict(each) for name, each in tables.items()},
        "unmodelled": UNMODELLED,
        "fingerprint": loaded.fingerprint,
    }
    show(data, "\n\n".join(blocks), as_json=as_json)


def _lines(rows: "TableCoverage") -> list[str]:
    yours = {"Your table adds": rows.added, "Your table changes": rows.changed}
    gaps = {"partly": rows.partial, "not at all": rows.none}
    return [
        *(f"{label}: {', '.join(names)}." for label, names in yours.items() if names),
        *rows.notes,
        *(
            f"{name} ({extent}){': ' if gap else ''}{gap}"
            for extent, names in gaps.items()
            for name, gap in names.items()
        ),
    ]
