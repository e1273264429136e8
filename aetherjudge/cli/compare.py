"""`aetherjudge compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aetherjudge.cli.output import JsonOption, bullets, note, show, table
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.judge.verdict import with_tags

if TYPE_CHECKING:
    from aetherjudge.study.compare.comparison import Comparison

_OWN_OPTIONS = ("files", "replay", "where", "report", "export", "require", "as_json")
"""Each other option goes to the keyword of `aetherjudge.compare` that has its name."""
_NOT_MET = 1
_MEETS = {"OK": ("OK",), "SERIOUS_SIGNAL": ("OK", "SERIOUS_SIGNAL")}


def _column(meaning: str) -> Any:
    return typer.Option(metavar="COL", help=meaning)


def compare(
    context: typer.Context,
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE [FILE2]",
            help="CSV, TSV, JSON, JSONL, Parquet, xlsx, PGN or a folder. The baseline's comes first.",
        ),
    ],
    baseline: Annotated[str, _column("The baseline's scores; in a long table or PGN, its name.")],
    candidate: Annotated[str, _column("The candidate's scores; in a long table or PGN, its name.")],
    cluster: Annotated[str | None, _column("Groups rows that are not independent.")] = None,
    independent: Annotated[
        bool, typer.Option("--independent", help="The rows really are independent; look for no cluster.")
    ] = False,
    id: Annotated[list[str] | None, _column("Names each item; repeatable. It pairs two files' rows.")] = None,
    by_order: Annotated[
        bool, typer.Option("--by-order", help="Pair rows by position, for want of an id.")
    ] = False,
    shared_only: Annotated[
        bool,
        typer.Option("--shared-only", help="Judge the items that both systems have, and count the rest."),
    ] = False,
    where: Annotated[
        list[str] | None, typer.Option(metavar="COL=VALUE", help="Read only these rows; repeatable.")
    ] = None,
    rows: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="The sheet, or the part of a JSON document, if in doubt."),
    ] = None,
    system: Annotated[str | None, _column("In a long table, names each row's system.")] = None,
    score: Annotated[str | None, _column("In a long table, the scores.")] = None,
    baseline_cost: Annotated[str | None, _column("The baseline's costs, in any unit.")] = None,
    candidate_cost: Annotated[str | None, _column("The candidate's costs, in the same unit.")] = None,
    cost: Annotated[str | None, _column("Both systems' costs, in a long table or two files.")] = None,
    baseline_failed: Annotated[str | None, _column("True, or the cause, where the baseline failed.")] = None,
    candidate_failed: Annotated[str | None, _column("The same for the candidate.")] = None,
    failed: Annotated[str | None, _column("Both systems' failures, in a long table or two files.")] = None,
    lower_is_better: Annotated[bool, typer.Option("--lower-is-better", help="The lower score wins.")] = False,
    tie_margin: Annotated[float, typer.Option(help="Scores that differ by this much or less tie.")] = 0.0,
    decimal: Annotated[str | None, typer.Option(metavar="MARK", help="`.` or `,`, if in doubt.")] = None,
    replay: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Results on other items, which OK needs. Twice for two files."),
    ] = None,
    measure: Annotated[
        str | None,
        typer.Option(help="What gates: the mean `score` (the default), `strict_wins` or `defeats_saved`."),
    ] = None,
    goal: Annotated[str, typer.Option(help="`better`, or `cheaper` and no worse.")] = "better",
    margin: Annotated[
        float, typer.Option(help="With the goal `cheaper`, the mean loss to accept, in the measure.")
    ] = 0.0,
    worst_loss: Annotated[
        float | None, typer.Option(help="With that goal, the most that one row can lose; the scores' range.")
    ] = None,
    alpha: Annotated[float, typer.Option(help="The largest cluster p-value that passes.")] = 0.05,
    cost_gate: Annotated[
        float, typer.Option(help="The largest cost ratio that passes, on the replay.")
    ] = 4.0,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write the report.")] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write each cluster's figures.")
    ] = None,
    require: Annotated[
        str | None, typer.Option(metavar="VERDICT", help="Exit 1 short of `OK`, or of `SERIOUS_SIGNAL`.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Judge your own paired results. Any verdict exits 0, unless --require is given."""
    from aetherjudge.study.compare import comparison

    if require is not None and require.upper() not in _MEETS:
        raise InputError(f"--require: {unknown('verdict', require, _MEETS)}")
    if len(files) > 2:
        raise InputError(
            f"{len(files)} files were given; give one, or the baseline's and the candidate's. "
            "If each system has several, give a folder for each"
        )
    settings = {name: value for name, value in context.params.items() if name not in _OWN_OPTIONS}
    found = comparison.compare(*files, replay=replay or None, where=_conditions(where or []), **settings)
    notes = [f"warning: {warning}" for warning in found.record.warnings]
    notes += [f"Report: {found.save_report(report)}"] if report else []
    notes += [f"Clusters: {found.save_clusters(export)}"] if export else []
    show(found.to_dict(), _as_text(found), as_json=as_json)
    for text in notes:
        note(text)
    if require and found.verdict not in _MEETS[require.upper()]:
        note(f"The verdict is {found.verdict}, and {require.upper()} was required.")
        raise typer.Exit(_NOT_MET)


def _conditions(given: list[str]) -> dict[str, str]:
    """Values stay text, so that 4.10 is not 4.1."""
    conditions: dict[str, str] = {}
    for each in given:
        column, _, value = (part.strip() for part in each.partition("="))
        if not (column and value):
            raise InputError(f"--where {each!r}: write it as COL=VALUE, such as split=test")
        if column in conditions:
            raise InputError(f"--where: {column} is given twice, and a row has only one value; keep one")
        conditions[column] = value
    return conditions


def _as_text(found: "Comparison") -> str:
    from aetherjudge.study.compare.sections import figures_of

    record, judgement = found.record, found.judgement
    blocks = [
        found.finding,
        *bullets(with_tags(judgement.verdict, judgement.tags), judgement.reasons),
        table(*figures_of(record)),
    ]
    return "\n\n".join(blocks)
