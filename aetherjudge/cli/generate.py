"""`aetherjudge corpus generate` and `corpus regenerate`."""

from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from aetherjudge.cli.options import ContentOption, GameOption
from aetherjudge.cli.output import JsonOption, note, show
from aetherjudge.cli.playing import game_of, named_game
from aetherjudge.cli.workspace import named_corpus, workspace
from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.io.errors import InputError, invalid

if TYPE_CHECKING:
    from pydantic import BaseModel

    from aetherjudge.core.corpus.model import Corpus

RecipeT = TypeVar("RecipeT", bound="BaseModel")


def generate(
    corpus_id: Annotated[str, typer.Argument(metavar="ID", help="The new corpus's id.")],
    combats: Annotated[int, typer.Option("--combats", "--games", help="How many to play.")] = 50,
    seed: Annotated[str | None, typer.Option(help="Any text; by default the id.")] = None,
    stages: Annotated[str | None, typer.Option(help="`runs` (the default), `early` or `first`.")] = None,
    without: Annotated[
        list[str] | None, typer.Option(help="A species to leave out; repeat it for more.")
    ] = None,
    every: Annotated[int | None, typer.Option(help="Keep one round in so many; 1.")] = None,
    rules: Annotated[str | None, typer.Option(help="A preset (`game` or `paper`), or a rules file.")] = None,
    content: ContentOption = None,
    game: GameOption = None,
    snapshots: Annotated[int | None, typer.Option(help="With --game: snapshots from each game; 1.")] = None,
    horizon: Annotated[int | None, typer.Option(help="With --game: the moves that a trial lasts.")] = None,
    held_out: Annotated[bool, typer.Option("--held-out", help="Keep it for independent replays.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Generate a synthetic corpus: a beam plays, and each round is kept, or in another game the middle."""
    from aetherjudge.core.corpus.midgame import generator_of
    from aetherjudge.core.corpus.storage import corpus_folder

    folder = corpus_folder(corpus_id, workspace())
    if folder.exists():
        raise InputError(f"{folder}: already exists; choose another id")
    spec = named_game(game or DEFAULT_GAME, rules, content)
    generator, fields = generator_of(spec), dict[str, Any](seed=seed or corpus_id, combats=combats)
    given = {
        "stages": stages,
        "without_species": without,
        "every": every,
        "snapshots": snapshots,
        "horizon": horizon,
    }
    for name, value in given.items():
        if value is not None and name not in generator.recipe.model_fields:
            raise InputError(f"--{name.partition('_')[0]}: does not apply to {spec.name}; leave it out")
    recipe = _recipe("corpus generate", generator.recipe, fields | given)
    made = generator.write(folder, recipe, spec, progress=True, held_out=held_out)
    _report(made, spec.profile.cluster, as_json)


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
        if any(mark.content_hash == manifest.content_hash for mark in registered.corpora.values()):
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
    show(manifest.model_dump(mode="json"), text, as_json=as_json)
