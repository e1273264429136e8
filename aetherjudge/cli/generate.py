"""`aetherjudge corpus generate` and `corpus regenerate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from aetherjudge.cli.options import ContentOption, GameOption
from aetherjudge.cli.output import JsonOption, note, show
from aetherjudge.cli.playing import game_of, named_game
from aetherjudge.cli.workspace import named_corpus, workspace
from aetherjudge.errors import InputError, invalid

if TYPE_CHECKING:
    from pydantic import BaseModel

    from aetherjudge.corpus.model import Corpus

RecipeT = TypeVar("RecipeT", bound="BaseModel")

_AETHERMANCER = "aethermancer"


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
    from aetherjudge.corpus.storage import corpus_folder, readable_corpora

    folder = corpus_folder(corpus_id, workspace())
    if folder.exists():
        raise InputError(f"{folder}: already exists; choose another id")
    fields: dict[str, Any] = {"seed": seed or corpus_id, "combats": combats}
    ours = {"stages": stages, "without": without, "every": every}
    theirs = {"snapshots": snapshots, "horizon": horizon}
    spec = named_game(game or _AETHERMANCER, rules, content)
    for option, value in (theirs if spec.name == _AETHERMANCER else ours).items():
        if value is not None:
            raise InputError(f"--{option}: does not apply to {spec.name}; leave it out")
    if spec.name == _AETHERMANCER:
        from aetherjudge.corpus.generator import Recipe, write_generated

        fields |= {"stages": stages, "without_species": without, "every": every}
        recipe = _recipe("corpus generate", Recipe, fields)
        made = write_generated(
            folder, recipe, rules or "game", progress=True, content=content, held_out=held_out
        )
    else:
        from aetherjudge.corpus.midgame import MidgameRecipe, write_midgames

        midgames = _recipe("corpus generate", MidgameRecipe, fields | theirs)
        kin = (spec.name, rules)
        others = [
            each
            for each in readable_corpora(workspace())[0]
            if (each.manifest.game, each.manifest.rules) == kin
        ]
        made = write_midgames(folder, midgames, spec, others, progress=True, held_out=held_out)
    _report(made, as_json)


def regenerate(
    corpus_id: Annotated[str, typer.Argument(metavar="ID", help="A synthetic corpus.")],
    content: ContentOption = None,
    game: GameOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replace a corpus with what its recipe gives under today's rules and beam, and its own tables."""
    from aetherjudge.corpus.storage import corpus_folder
    from aetherjudge.ledger.events import Registered
    from aetherjudge.ledger.standing import read_standing

    old = named_corpus(corpus_id)
    manifest = old.manifest
    for registered in read_standing(workspace()).events(Registered):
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
    _report(_again(corpus_folder(corpus_id, workspace()), old, manifest.recipe, game, content), as_json)


def _again(
    folder: Path, old: "Corpus", fields: dict[str, Any], game: str | None, content: Path | None
) -> "Corpus":
    from aetherjudge.corpus.tables import tables_of

    manifest, place = old.manifest, f"corpus {old.id}: recipe"
    about = manifest.model_dump(include={"description", "slice", "held_out"})
    about |= {"replace": True, "progress": True}
    if manifest.game != _AETHERMANCER:
        from aetherjudge.corpus.midgame import MidgameRecipe, write_midgames

        spec, excluded = game_of(old, None, game, content), map(named_corpus, manifest.excludes_corpus_ids)
        return write_midgames(folder, _recipe(place, MidgameRecipe, fields), spec, list(excluded), **about)

    from aetherjudge.corpus.generator import Recipe, write_generated

    content = content or tables_of((manifest, old.folder))
    about |= {"content": content, "excludes_corpus_ids": manifest.excludes_corpus_ids}
    corpus = write_generated(folder, _recipe(place, Recipe, fields), manifest.rules or "game", **about)
    if corpus.manifest.fingerprints["content"] != manifest.fingerprints.get("content"):
        note("Its tables are not those that it was last made with.")
    return corpus


def _recipe(place: str, kind: type[RecipeT], fields: dict[str, Any]) -> RecipeT:
    from pydantic import ValidationError

    try:
        return kind.model_validate({name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        raise invalid(place, error) from error


def _report(corpus: "Corpus", as_json: bool) -> None:
    manifest, counts = corpus.manifest, corpus.manifest.counts
    clusters = f"{manifest.cluster.capitalize()}s: {counts.combats}"
    text = f"Wrote corpora/{corpus.id} (synthetic). Snapshots: {counts.snapshots}. {clusters}."
    show(manifest.model_dump(mode="json"), text, as_json=as_json)
