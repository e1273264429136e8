"""`aetherjudge corpus`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from aetherjudge.cli.options import ContentOption, GameOption, RulesOption
from aetherjudge.cli.output import JsonOption, note, show, table
from aetherjudge.cli.playing import game_of
from aetherjudge.cli.workspace import named_corpus, workspace
from aetherjudge.io.errors import InputError

app = typer.Typer(help="List, compare and make corpora: the states that benches play.", no_args_is_help=True)


_MOST_LISTED = 10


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
