"""`aetherjudge slice`."""

import os
import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aetherjudge.cli.options import (
    FreshOption,
    GameOption,
    SchedulerOption,
    SettingsOption,
    WorkersOption,
    parameters_of,
    within,
)
from aetherjudge.cli.output import JsonOption, note, paragraph, prints_aside, show, table
from aetherjudge.cli.playing import MatchOption
from aetherjudge.cli.workspace import at_top, workspace
from aetherjudge.core.catalogue import DEFAULT_GAME, PROGRAMS
from aetherjudge.io.errors import InputError
from aetherjudge.judge.verdict import with_tags
from aetherjudge.study.calibration.assumptions import CHANCE, Assumptions

if TYPE_CHECKING:
    from aetherjudge.core.corpus.model import Corpus
    from aetherjudge.study.authoring import Entrant
    from aetherjudge.study.corpus_choice import CorpusChoice
    from aetherjudge.study.kind import RunOptions

app = typer.Typer(help="Write, run and list slices: experiments that end in a verdict.", no_args_is_help=True)

_MOST_FLIPS = 10
_LEAST_SAVED = 0.01
"""A much smaller gain needs more combats than a corpus can be generated with."""


@app.command()
def run(
    slice_id: Annotated[str | None, typer.Argument(metavar="ID", help="A file's name in slices/.")] = None,
    every: Annotated[
        bool, typer.Option("--all", help="Run every slice that is not superseded, in order.")
    ] = False,
    fresh: FreshOption = False,
    draft: Annotated[bool, typer.Option("--draft", help="Design corpus only, and no verdict.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="A draft of the first so many snapshots.")] = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a slice and write its report. Any verdict exits 0."""
    from aetherjudge.study.tuning import tune_process

    tune_process()
    from aetherjudge.judge.ledger.ledger import read_ledger
    from aetherjudge.study.kind import RunOptions
    from aetherjudge.study.slices import slice_ids

    if every == (slice_id is not None):
        raise InputError("name one slice, or give --all; `aetherjudge slice list` shows the slices")
    ids = slice_ids(workspace()) if slice_id is None else [slice_id]
    if every:
        for correction in filter(None, map(read_ledger(workspace()).superseded, ids.copy())):
            note(f"Slice {correction.slice} is skipped: slice {correction.by} supersedes it.")
            ids.remove(correction.slice)
    _run(ids, RunOptions(fresh, draft or bool(limit), workers, scheduler, limit=limit), every, as_json)


@app.command()
def new(
    slice_id: Annotated[str, typer.Argument(metavar="ID", help="The new slice's id.")],
    candidate: Annotated[
        str, typer.Option(metavar="KEY", help="A key, module:factory or an engine's TOML file.")
    ],
    candidate_set: SettingsOption = None,
    key: Annotated[str | None, typer.Option(help="A key of its own, for a variant.")] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="KEY", help="The engine to beat; by default, the game's champion.")
    ] = None,
    baseline_set: SettingsOption = None,
    game: GameOption = None,
    match: MatchOption = False,
    corpus: Annotated[
        str | None, typer.Option(metavar="ID", help="The design corpus; by default, one of the game's.")
    ] = None,
    saves: Annotated[
        float | None,
        typer.Option(
            help="Aethermancer: size the held-out corpus for saving this share of the champion's defeats; "
            f"{Assumptions.saves}."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write a slice that sets a candidate against a baseline. Nothing is run or registered."""
    from aetherjudge.core.corpus.storage import find_corpus
    from aetherjudge.study import lookup
    from aetherjudge.study.authoring import scaffold
    from aetherjudge.study.game import game_spec
    from aetherjudge.study.measure_choice import CORRUPTION

    within("--saves", saves, _LEAST_SAVED, 1)
    if baseline_set and not baseline:
        raise InputError("--baseline-set: changes the engine that --baseline names; name one")
    challenger = _entrant(candidate, parameters_of("--candidate-set", candidate_set))
    opponent = _entrant(baseline, parameters_of("--baseline-set", baseline_set)) if baseline else None
    with at_top() as top, prints_aside():
        design = find_corpus(corpus, Path()) if corpus else None
        name = game or (lookup.game_of(design).name if design else DEFAULT_GAME)
        if design and design.manifest.game != name:
            raise InputError(f"corpus {design.id}: is for {design.manifest.game}, not {name}; name another")
        if saves and name != DEFAULT_GAME:
            raise InputError(
                f"--saves: does not apply to {name}; leave it out, and ask `power` after a draft"
            )
        spec = replace(game_spec(Path(), name), options=_rules_of(design))
        path, corpora, measure = scaffold(
            Path(), slice_id, challenger, opponent, key=key, game=spec, design=design, match=match,
            saves=saves,
        )  # fmt: skip
    is_recorded = design and design.manifest.provenance in ("live", "stand-in")
    too_easy = name == DEFAULT_GAME and measure == CORRUPTION
    saves = (saves or Assumptions.saves) if name == DEFAULT_GAME and not too_easy else None
    written, steps = (top / path).as_posix(), _commands(slice_id, corpora, saves)
    size = f"The held-out corpus is {corpora.independent}"
    if saves:
        size += (
            f". With {corpora.combats:,} combats, a candidate that saves {saves * 100:g}% of the baseline's "
            f"defeats passes the cluster test with a chance of {CHANCE:.0%}. That rests on assumptions: "
            "after the draft, `power` sizes it from this candidate's own results."
        )
    else:
        size += (
            f", of {corpora.combats:,} {'opening' if match else spec.profile.cluster}s. After the draft, "
            "`power` says how many the gain that was seen needs."
        )
    lines = [
        *(
            [f"Hardly any fight of {corpora.design} is lost, so the measure is {measure}."]
            if too_easy
            else []
        ),
        *(paragraph(f"Passed over {name}: {why}.") for name, why in corpora.passed_over.items()),
        paragraph(size),
        *([paragraph(_NOT_RECORDED)] if is_recorded and corpora.independent in corpora.missing else []),
        "",
        f"Wrote {written}. Put your hypothesis in the .md file beside it, then:",
        *(f"  {step}" for step in steps),
    ]
    sizing = {"combats": corpora.combats, "saves": saves, "passed_over": corpora.passed_over}
    made = {"slice": slice_id, "path": written, "measure": measure, **sizing, "next": steps}
    show(made, "\n".join(lines), as_json=as_json)


@app.command()
def rerun(
    slice_id: Annotated[str, typer.Argument(metavar="ID", help="A closed slice.")],
    new_id: Annotated[str, typer.Option("--as", metavar="NEW", help="The id of the repeat.")],
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Repeat a slice under today's rules, and show both verdicts and the pairs that flipped."""
    from aetherjudge.study.authoring import repeat
    from aetherjudge.study.kind import RunOptions

    repeat(workspace(), slice_id, new_id)
    _run([new_id], RunOptions(workers=workers, scheduler=scheduler), False, as_json)


@app.command()
def supersede(
    slice_id: Annotated[str, typer.Argument(metavar="ID", help="The slice whose verdict was wrong.")],
    by: Annotated[str, typer.Option(metavar="NEW", help="The later slice that corrects it.")],
    reason: Annotated[str, typer.Option(help="What was wrong.")],
    as_json: JsonOption = False,
) -> None:
    """Record a correction. The old report stays, under a banner."""
    from aetherjudge.study import authoring

    with at_top():
        authoring.supersede(Path(), slice_id, by, reason)
    show(
        {"slice": slice_id, "by": by, "reason": reason},
        f"Slice {by} supersedes slice {slice_id}.",
        as_json=as_json,
    )


@app.command("list")
def list_slices(as_json: JsonOption = False) -> None:
    """List the slices in order, each with the ledger's verdict."""
    from aetherjudge.judge.ledger.ledger import read_ledger
    from aetherjudge.study.slices import read_heading, slice_ids

    ledger = read_ledger(top := workspace())
    still_open = {each.slice for each in ledger.open_signals()}
    listing: list[dict[str, Any]] = []
    for each in slice_ids(workspace()):
        plan = read_heading(top, each, check_all=True)
        closed, correction = ledger.verdict(each), ledger.superseded(each)
        verdict = {"verdict": closed and closed.verdict, "tags": list(closed.tags if closed else ())}
        state = {"open": each in still_open, "superseded_by": correction and correction.by}
        state |= {"fallen": why} if (why := ledger.fallen(each)) else {}
        listing.append({"slice": each, "title": plan.title, "question": plan.question, **verdict, **state})
    rows = [(each["slice"], each["title"], (_verdict(each) or "not run") + _state(each)) for each in listing]
    show({"slices": listing}, table(("slice", "title", "verdict"), rows), as_json=as_json)


@app.command()
def index(as_json: JsonOption = False) -> None:
    """Write reports/index.html again, as after an edit to its outline. Every run does so too."""
    from aetherjudge.study.index import write_index

    path = write_index(workspace(), strict=True).as_posix()
    show({"index": path}, f"Index: {path}", as_json=as_json)


def _run(ids: list[str], options: "RunOptions", every: bool, as_json: bool) -> None:
    from aetherjudge.study.run import run_slice
    from aetherjudge.study.slices import read_slice

    with at_top() as top, prints_aside():
        ids = list(dict.fromkeys(n for each in ids for n in (*read_slice(Path(), each).plan.parts, each)))
        # A mistake in a late part must not wait behind the trials of an early one.
        for each in ids:
            read_slice(Path(), each)
        runs = [run_slice(Path(), each, options, note) for each in ids]
    records = [each.record | {"report": (top / each.report).as_posix()} for each in runs]
    text = "\n\n".join(_as_text(record, each.headlines) for record, each in zip(records, runs, strict=True))
    show({"slices": records} if every else records[-1], text, as_json=as_json)


_NOT_RECORDED = (
    "The command below generates synthetic combats. To replay on recorded ones, record others under that id "
    "with `live --held-out`."
)


def _commands(slice_id: str, corpora: "CorpusChoice", saves: float | None) -> list[str]:
    """What takes a new slice to its verdict, to be run from the current folder."""

    def generate(corpus: str) -> list[tuple[object, ...]]:
        words: list[object] = []
        for name, value in corpora.missing.get(corpus, {}).items():
            typed = (workspace() / value).as_posix() if name == "content" else value
            words += [f"--{name}"] if value is True else [f"--{name}", typed]
        return [("corpus", "generate", corpus, *words)] if corpus in corpora.missing else []

    commands = [
        *generate(corpora.design),
        ("slice", "run", slice_id, "--draft"),
        ("power", slice_id, *(("--saves", saves) if saves else ())),
        *generate(corpora.independent),
        ("slice", "run", slice_id),
    ]
    return [shlex.join(["aetherjudge", *map(str, each)]) for each in commands]


def _entrant(name: str, parameters: dict[str, Any]) -> "Entrant":
    from aetherjudge.study.authoring import Entrant
    from aetherjudge.study.lookup import is_engine_file, read_engine_file

    label = None
    if is_engine_file(name):
        label, (name, parameters) = Path(name).stem, read_engine_file(Path(name), parameters)
    if name not in PROGRAMS:
        return Entrant(name, {each: _from_top(value) for each, value in parameters.items()})
    # A program's other paths start at its folder.
    folder = str(parameters.get("folder", "."))
    from_top = folder if os.path.isabs(folder) else Path(os.path.relpath(folder, workspace())).as_posix()
    return Entrant(name, parameters | {"folder": from_top}, label)


def _rules_of(design: "Corpus | None") -> dict[str, str]:
    return {"rules": design.manifest.rules} if design and design.manifest.rules else {}


def _from_top(value: Any) -> Any:
    """Make a typed path, which starts at the current folder, relative to the workspace's top."""
    typed = isinstance(value, str) and os.path.isfile(value) and not os.path.isabs(value)
    return Path(os.path.relpath(value, workspace())).as_posix() if typed else value


def _state(listed: dict[str, Any]) -> str:
    if "fallen" in listed:
        return " (fell in a merge)"
    return (
        f" (superseded by {by})" if (by := listed["superseded_by"]) else " (open)" if listed["open"] else ""
    )


def _verdict(record: dict[str, Any]) -> str:
    return with_tags(record["verdict"], record["tags"]) if record["verdict"] else ""


def _as_text(record: dict[str, Any], headlines: tuple[str, ...]) -> str:
    work, again, flips = record["work"], record.get("reproduction"), record.get("flipped")
    flipped = [] if flips is None else [f"Pairs that flipped: {len(flips)}"]
    flipped += ["  {pair} ({bench}): {was}, now {now}".format(**flip) for flip in (flips or [])[:_MOST_FLIPS]]
    units = f"{record.get('work_unit', 'pair')}s".capitalize()
    # A slice that compares no two systems opens with its first reason.
    opening, *reasons = [*filter(None, [record["finding"]]), *record["reasons"]] or [""]
    return "\n".join(
        [
            *filter(None, [opening]),
            f"Slice {record['slice']}: {_verdict(record) or 'a draft, with no verdict'}",
            *(f"  {reason}" for reason in reasons),
            *headlines,
            *([f"{units}: {work['played']} played, {work['reused']} reused"] if any(work.values()) else []),
            *record.get("ledger", {}).get("notes", []),
            *flipped,
            *([again["note"]] if again else []),
            f"Report: {record['report']}",
        ]
    )
