"""`aetherjudge engines`."""

from aetherjudge.cli.output import JsonOption, show, table


def engines(as_json: JsonOption = False) -> None:
    """List the registered engines."""
    from aetherjudge.engines.registry import ENGINES

    columns = ("key", "kind", "version", "summary")
    rows = [(key, entry.kind, entry.version, entry.summary) for key, entry in ENGINES.items()]
    listing = {"engines": [dict(zip(columns, row, strict=True)) for row in rows]}
    show(listing, table(columns, rows), as_json=as_json)
