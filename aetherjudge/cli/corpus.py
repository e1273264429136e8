"""`aetherjudge corpus`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer

from aetherjudge.cli.options import (
    ContentOption,
    FreshOption,
    GameOption,
    LeagueSeedsOption,
    RulesOption,
    SchedulerOption,
    SpendOption,
    WorkersOption,
    WorldOption,
)
from aetherjudge.cli.output import JsonOption, bullets, note, paragraph, show, table
from aetherjudge.cli.playing import MatchOption, game_of, named_game, playing
from aetherjudge.cli.workspace import named_corpus, named_folder, workspace
from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.io.errors import InputError, invalid
from aetherjudge.study.calibration.assumptions import EVERY

if TYPE_CHECKING:
    from pydantic import BaseModel

    from aetherjudge.core.corpus.model import Corpus

RecipeT = TypeVar("RecipeT", bound="BaseModel")
app = typer.Typer(help="List, compare and make corpora: the states that benches play.", no_args_is_help=True)

_MOST_LISTED = 10
_COMBATS, _GAMES = 100, 50


@app.command("list")
def list_corpora(as_json: JsonOption = False) -> None:
    """List the workspace's corpora, checking each against its manifest. Exits 2 if one is damaged."""
    from aetherjudge.core.corpus.storage import readable_corpora

    corpora, faults = readable_corpora(workspace())
    manifests = [each.manifest for each in corpora]
    rows: list[tuple[object, ...]] = [
        (m.id, m.provenance, m.counts.combats, m.counts.snapshots, "yes" if m.held_out else "no")
        for m in manifests
    ]
    rows += [(name, "DAMAGED", "", "", "") for name in faults]
    text = table(("corpus", "provenance", "combats", "snapshots", "held out"), rows)
    listing = {"corpora": [manifest.model_dump(mode="json") for manifest in manifests], "damaged": faults}
    show(listing, text if rows else "There is no corpus in corpora/.", as_json=as_json)
    if faults:
        raise InputError("\n".join(faults.values()))


@app.command()
def distinct(
    first: Annotated[str, typer.Argument(metavar="A", help="A corpus's id, or its folder.")],
    second: Annotated[str, typer.Argument(metavar="B", help="Another.")],
    game: GameOption = None,
    content: ContentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check by content that two corpora share no combat. Exits 1 if they do."""
    from aetherjudge.core.corpus.distinct import overlap

    a, b = named_corpus(first), named_corpus(second)
    # What a combat is does not depend on the tables, so any that can read the states will do.
    own = next((each for each in (a, b) if each.manifest.tables), None)
    spec = game_of(a, None, game, content, played=[own] if own else [])
    shared = overlap(a, b, spec.load())
    text = f"{a.id} and {b.id} are distinct: they share no {a.manifest.cluster}."
    if not shared.distinct:
        text = (
            f"{a.id} and {b.id} are NOT distinct. Shared {a.manifest.cluster}s: {len(shared.combats)}. "
            f"Identical snapshots: {len(shared.snapshots)}.\n"
        ) + table((a.id, b.id), shared.combats[:_MOST_LISTED])
        if len(shared.combats) > _MOST_LISTED:
            text += "\n(--json lists them all)"
    show({"corpora": [a.id, b.id], "distinct": shared.distinct, **vars(shared)}, text, as_json=as_json)
    raise typer.Exit(0 if shared.distinct else 1)


@app.command("import")
def import_states(
    corpus_id: Annotated[str, typer.Argument(metavar="ID", help="The new corpus's id.")],
    states: Annotated[
        list[Path], typer.Argument(metavar="STATE...", help="Saved states, or folders of them.")
    ],
    rules: RulesOption = "game",
    content: ContentOption = None,
    held_out: Annotated[bool, typer.Option("--held-out", help="Keep it for independent replays.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Make a corpus from saved game states. The rounds of one combat become one cluster."""
    from aetherjudge.core.corpus.storage import corpus_folder, write_corpus

    folder = corpus_folder(corpus_id, workspace())

    from aetherjudge.aethermancer.corpora.generator import portable
    from aetherjudge.aethermancer.corpora.saved import read_saved_states
    from aetherjudge.aethermancer.game import Aethermancer

    game = Aethermancer(rules, content)
    saved = read_saved_states(states, game)
    about: dict[str, Any] = {
        "rules": portable(rules),
        "fingerprints": game.fingerprints(),
        "held_out": held_out,
    }
    manifest = write_corpus(folder, saved.snapshots, provenance="imported", content=content, **about).manifest
    for repeat, original in saved.repeats:
        note(f"{repeat}: left out, as it holds the same state as {original}")
    caveats = {"unmodelled": sorted(saved.unmodelled), "assumed": sorted(saved.assumed)}
    counts = manifest.counts
    lines = [f"Wrote {folder} (imported). Snapshots: {counts.snapshots}. Combats: {counts.combats}."]
    for title, entries in caveats.items():
        lines += [f"{title.capitalize()}:", *(f"  {entry}" for entry in entries)] if entries else []
    repeats = [str(repeat) for repeat, _ in saved.repeats]
    show(
        {**manifest.model_dump(mode="json"), **caveats, "repeats": repeats}, "\n".join(lines), as_json=as_json
    )


@app.command()
def check(
    corpus: Annotated[str, typer.Argument(metavar="ID", help="A corpus's id, or its folder.")],
    *,
    against: Annotated[str | None, typer.Option(metavar="ID", help="Another, to compare it with.")] = None,
    game: GameOption = None,
    champion: Annotated[
        str | None,
        typer.Option(metavar="KEY", help="The strong engine, in a game that has no champion; beam-generic."),
    ] = None,
    engine: Annotated[
        str | None, typer.Option(metavar="KEY", help="A weaker one: a key, module:factory or a TOML file.")
    ] = None,
    match: MatchOption = False,
    world: WorldOption = "sampled",
    seeds: LeagueSeedsOption = None,
    content: ContentOption = None,
    spend: SpendOption = False,
    fresh: FreshOption = False,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say whether a corpus can tell engines apart, and how it differs from another."""

    corpora = [named_corpus(name) for name in (corpus, against) if name is not None]
    if corpora[0].manifest.game != corpora[-1].manifest.game:
        raise InputError(f"--against: {against} is for another game than {corpus}; name one of the same")
    # Both get the first one's rules, so that any difference is their own.
    spec = game_of(corpora[0], None, game, content, corpora)
    with playing(workers, scheduler, fresh) as pool:
        from aetherjudge.study.admission.engines import checking_engines
        from aetherjudge.study.admission.figures import check_corpus
        from aetherjudge.study.admission.sentences import read_admission
        from aetherjudge.study.league.play import Ground
        from aetherjudge.study.spending import check_held_out

        strong, weak, floor, engines = checking_engines(workspace(), spec, champion, engine)
        ground = Ground(strong, engines, spec, world, seeds, workspace(), fresh, match=match)
        for each in corpora:
            check_held_out(workspace(), each, spec, engines, spend, "corpus check")()
        found = check_corpus(ground, corpora[0], corpora[1] if corpora[1:] else None, pool, weak, floor)
    reading = read_admission(found)
    blocks = [paragraph(reading.title)]
    for heading, sentences in reading.findings.items():
        blocks += bullets(f"{heading}:", sentences)
    warnings = [f"{code}: {text}" for code, text in reading.warnings.items()]
    blocks += bullets("Warnings:", warnings) or ["No warning."]
    data = found.model_dump(mode="json") | {"findings": reading.findings, "warnings": reading.warnings}
    show(data, "\n\n".join(blocks), as_json=as_json)


@app.command()
def generate(
    corpus_id: Annotated[str, typer.Argument(metavar="ID", help="The new corpus's id.")],
    combats: Annotated[
        int | None,
        typer.Option(
            "--combats", "--games", help=f"How many to play; {_COMBATS}, or {_GAMES} of another game."
        ),
    ] = None,
    seed: Annotated[str | None, typer.Option(help="Any text; by default the id.")] = None,
    stages: Annotated[str | None, typer.Option(help="`runs` (the default), `early` or `first`.")] = None,
    strength: Annotated[
        Literal["hard", "seen"] | None,
        typer.Option(
            help="Of enemies, both assumed: `hard` (the default), or fitted to those `seen` in play."
        ),
    ] = None,
    without: Annotated[
        list[str] | None, typer.Option(help="A species to leave out; repeat it for more.")
    ] = None,
    every: Annotated[int | None, typer.Option(help=f"Keep one round in so many; {EVERY}.")] = None,
    rules: Annotated[str | None, typer.Option(help="A preset (`game` or `paper`), or a rules file.")] = None,
    content: ContentOption = None,
    game: GameOption = None,
    snapshots: Annotated[int | None, typer.Option(help="With --game: snapshots from each game; 1.")] = None,
    horizon: Annotated[int | None, typer.Option(help="With --game: the moves that a trial lasts.")] = None,
    openings: Annotated[
        int | None, typer.Option(help="With --game: keep the state after so many random moves.")
    ] = None,
    held_out: Annotated[bool, typer.Option("--held-out", help="Keep it for independent replays.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Generate a synthetic corpus: a beam plays, and some rounds are kept, or in another game the middle."""
    from aetherjudge.core.corpus.midgame import generator_of
    from aetherjudge.core.corpus.storage import corpus_folder

    folder = corpus_folder(corpus_id, workspace())
    if folder.exists():
        raise InputError(f"{folder}: already exists; choose another id")
    spec = named_game(game or DEFAULT_GAME, rules, content)
    generator = generator_of(spec)
    # These are the command's defaults. A recipe's own never change, as stored recipes leave them out.
    by_rounds = "every" in generator.recipe.model_fields
    defaults = {"combats": _COMBATS, "every": EVERY} if by_rounds else {"combats": _GAMES}
    if openings is None and not by_rounds and (snapshots or 1) == 1:
        openings = getattr(spec.load(), "opening_moves", None)
    options: dict[str, Any] = {
        "seed": seed or corpus_id,
        "combats": combats,
        "stages": stages,
        "strength": {} if strength == "hard" else strength,
        "without_species": without,
        "every": every,
        "snapshots": snapshots,
        "horizon": horizon,
        "openings": openings,
    }
    given = {name: value for name, value in options.items() if value is not None}
    for name in given:
        if name not in generator.recipe.model_fields:
            raise InputError(f"--{name.partition('_')[0]}: does not apply to {spec.name}; leave it out")
    recipe = _recipe("corpus generate", generator.recipe, defaults | given)
    made = generator.write(folder, recipe, spec, progress=True, held_out=held_out)
    _report(made, spec.profile.cluster, as_json)


@app.command()
def regenerate(
    corpus_id: Annotated[str, typer.Argument(metavar="ID", help="A synthetic corpus.")],
    content: ContentOption = None,
    game: GameOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replace a corpus with what its recipe gives under today's rules and beam, and its own tables."""
    from aetherjudge.core.corpus.midgame import generator_of
    from aetherjudge.core.corpus.storage import corpus_folder
    from aetherjudge.judge.ledger.events import Registered
    from aetherjudge.judge.ledger.ledger import read_ledger

    old = named_corpus(corpus_id)
    manifest = old.manifest
    for registered in read_ledger(workspace()).events(Registered):
        if any(corpus.content_hash == manifest.content_hash for corpus in registered.corpora.values()):
            raise InputError(
                f"corpus {corpus_id}: slice {registered.slice} rests on it; generate another under a new id"
            )
    if manifest.recipe is None:
        raise InputError(f"corpus {corpus_id}: was not generated, so it has no recipe; use `corpus generate`")
    if game not in (None, manifest.game):
        raise InputError(
            f"corpus {corpus_id}: is for {manifest.game}; use `corpus generate` for another game"
        )
    spec = game_of(old, None, game, content)
    generator = generator_of(spec)
    made = generator.write(
        corpus_folder(corpus_id, workspace()),
        _recipe(f"corpus {old.id}: recipe", generator.recipe, manifest.recipe),
        spec,
        manifest.excludes_corpus_ids,
        replace=True,
        progress=True,
        **manifest.model_dump(include={"description", "slice", "held_out"}),
    )
    if made.manifest.fingerprints.get("content") != manifest.fingerprints.get("content"):
        note("Its tables are not those that it was last made with.")
    _report(made, spec.profile.cluster, as_json)


def _recipe(place: str, kind: type[RecipeT], fields: dict[str, Any]) -> RecipeT:
    from pydantic import ValidationError

    try:
        return kind.model_validate({name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        raise invalid(place, error) from error


def _report(corpus: "Corpus", cluster: str, as_json: bool) -> None:
    manifest, counts = corpus.manifest, corpus.manifest.counts
    clusters = f"{cluster.capitalize()}s: {counts.combats}"
    text = f"Wrote corpora/{corpus.id} (synthetic). Snapshots: {counts.snapshots}. {clusters}."
    show(manifest.model_dump(mode="json"), f"{text}\n{manifest.description}".strip(), as_json=as_json)


@app.command()
def reconcile(
    recording: Annotated[str, typer.Argument(metavar="ID", help="A recording's id, or its folder.")],
    rules: Annotated[
        str | None, typer.Option(help="A preset or a rules file. By default, the recording's own.")
    ] = None,
    content: ContentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rebuild a recording's corpus, capture and observed tables from its frames, as after a kill."""
    from aetherjudge.aethermancer.live.recording import recorder

    summary = recorder.reconcile(
        named_folder(recording), rules=rules, content=content, say=note, progress=True
    )
    show(asdict(summary), str(summary), as_json=as_json)
