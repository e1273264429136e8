"""`aetherjudge engines`."""

from aetherjudge.cli.output import JsonOption, show, table


def engines(as_json: JsonOption = False) -> None:
    """List the engines, each with its kind on the bench and for the advisor."""
    from aetherjudge.ledger.standing import read_standing

    standing = read_standing()
    columns = ("key", "kind", "advisor_kind", "version", "summary")
    rows = [
        (
            key,
            standing.kind(key, "bench"),
            standing.kind(key, "advisor"),
            spec.entry.version,
            spec.entry.summary,
        )
        for key, spec in standing.engines().items()
    ]
    listing = {"engines": [dict(zip(columns, row, strict=True)) for row in rows]}
    show(listing, table(columns, rows), as_json=as_json)
