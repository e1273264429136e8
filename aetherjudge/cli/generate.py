"""`aetherjudge corpus generate` and `corpus regenerate`."""

from typing import TYPE_CHECKING, Annotated

import typer

from aetherjudge.cli.options import ContentOption, RulesOption
from aetherjudge.cli.output import JsonOption, note, show
from aetherjudge.errors import InputError, invalid

if TYPE_CHECKING:
    from aetherjudge.corpus.model import Corpus


def generate(
    corpus_id: Annotated[str, typer.Argument(metavar="ID", help="The new corpus's id.")],
    combats: Annotated[int, typer.Option(help="How many combats to play.")] = 50,
    seed: Annotated[str | None, typer.Option(help="Any text; by default the id.")] = None,
    stages: Annotated[str, typer.Option(help="`runs` (all tiers, with champions) or `early`.")] = "runs",
    without: Annotated[
        list[str] | None, typer.Option(help="A species to leave out; repeat it for more.")
    ] = None,
    rules: RulesOption = "game",
    content: ContentOption = None,
    held_out: Annotated[bool, typer.Option("--held-out", help="Keep it for independent replays.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Generate a synthetic corpus: the beam plays drawn combats, and each round is kept."""
    from pydantic import ValidationError

    from aetherjudge.corpus.generator import Recipe, write_generated
    from aetherjudge.corpus.storage import corpus_folder

    folder = corpus_folder(corpus_id)
    if folder.exists():
        raise InputError(f"{folder}: already exists; choose another id")
    fields = {
        "seed": seed or corpus_id,
        "combats": combats,
        "stages": stages,
        "without_species": without or (),
    }
    try:
        recipe = Recipe.model_validate(fields)
    except ValidationError as error:
        raise invalid("corpus generate", error) from error
    _report(
        write_generated(folder, recipe, rules, progress=True, content=content, held_out=held_out), as_json
    )


def regenerate(
    corpus_id: Annotated[str, typer.Argument(metavar="ID", help="A synthetic corpus.")],
    content: ContentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replace a corpus with what its recipe gives under today's rules, content and beam."""
    from pydantic import ValidationError

    from aetherjudge.corpus.generator import Recipe, write_generated
    from aetherjudge.corpus.storage import corpus_folder, find_corpus
    from aetherjudge.ledger.events import Registered
    from aetherjudge.ledger.standing import read_standing

    manifest = find_corpus(corpus_id).manifest
    for registered in read_standing().events(Registered):
        if any(mark.content_hash == manifest.content_hash for mark in registered.corpora.values()):
            raise InputError(
                f"corpus {corpus_id}: slice {registered.slice} rests on it; generate another under a new id"
            )
    if manifest.recipe is None:
        raise InputError(f"corpus {corpus_id}: was not generated, so it has no recipe; use `corpus generate`")
    try:
        recipe = Recipe.model_validate(manifest.recipe)
    except ValidationError as error:
        raise invalid(f"corpus {corpus_id}: recipe", error) from error
    about = manifest.model_dump(include={"description", "slice", "held_out", "excludes_corpus_ids"})
    folder, rules = corpus_folder(corpus_id), manifest.rules or "game"
    corpus = write_generated(folder, recipe, rules, replace=True, progress=True, content=content, **about)
    if corpus.manifest.fingerprints["content"] != manifest.fingerprints.get("content"):
        note("The content has changed since it was last made. If it needs your own tables, give --content.")
    _report(corpus, as_json)


def _report(corpus: "Corpus", as_json: bool) -> None:
    counts = corpus.manifest.counts
    text = f"Wrote corpora/{corpus.id} (synthetic). Snapshots: {counts.snapshots}. Combats: {counts.combats}."
    show(corpus.manifest.model_dump(mode="json"), text, as_json=as_json)
