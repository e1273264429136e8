"""Opening a record of combats, and the explorer over all that a workspace holds."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from aetherjudge.aethermancer.explore.fights import Duel, Setting
from aetherjudge.aethermancer.explore.recorded import Recorded
from aetherjudge.aethermancer.explore.widgets import Explorer, Source
from aetherjudge.aethermancer.fidelity.capture import read_capture
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import corpus_ids, find_corpus
from aetherjudge.core.corpus.tables import with_tables
from aetherjudge.core.workspace import find_workspace
from aetherjudge.io.errors import InputError
from aetherjudge.study.explore.pairs import Pairs
from aetherjudge.study.explore.slices import OpenSlice
from aetherjudge.study.game import game_spec
from aetherjudge.study.lookup import Named, find_engine, name_of
from aetherjudge.study.slices import slice_ids
from aetherjudge.study.spending import check_seen

Opener = tuple[str, Callable[[], Source]]

_CAPTURE_FOLDERS = ("captures", ".cache/captures")


def open_combats(
    source: Path | str,
    engine: Named = "beam",
    *,
    rules: str | None = None,
    content: str | None = None,
    workspace: Path | str | None = None,
) -> Recorded:
    """Recorded combats, each to be set beside an engine's own fight.

    Args:
        source: A corpus, by its id or folder, or a capture file. A path starts at the workspace.
        engine: Ranks the plans and plays the what-ifs. It is named as for `judge_engine`.
        rules: A preset or a rules file. By default a corpus's own, or else the game's.
        content: A folder of tables. By default, those that a corpus was made with.
        workspace: By default, the one that holds the current folder.
    """
    home = find_workspace(workspace)
    spec, path = find_engine(engine, home), home / source
    found = (
        read_capture(path) if path.is_file() or path.suffix == ".jsonl" else find_corpus(str(source), home)
    )
    if isinstance(found, Corpus):
        if found.manifest.game != "aethermancer":
            raise InputError(f"corpus {found.id}: is not of Aethermancer, which alone has a board to draw")
        rules = rules or found.manifest.rules
    terms = game_spec(home, rules=rules, content=content)
    if isinstance(found, Corpus):
        terms = with_tables(terms, found, option="content=FOLDER")
    game = Aethermancer(**terms.options)
    if isinstance(found, Corpus):
        check_seen(home, found, terms, {name_of(engine): spec})
    return Recorded(found, Setting(game, spec), name_of(engine))


def explore(
    source: str | OpenSlice | Source | None = None, *, workspace: Path | str | None = None
) -> Explorer:
    """The explorer's controls, for a notebook to show.

    Args:
        source: A slice or its id, a bench, a record of combats or a duel. By default, the whole workspace.
        workspace: By default, the one that holds the current folder.
    """
    home = source.workspace if isinstance(source, OpenSlice) else find_workspace(workspace)
    if source is None:
        return Explorer(dict(_everything(home)), home, None)
    if isinstance(source, Pairs | Recorded | Duel):
        return Explorer({source.title: lambda: source}, home, source.title)
    opened = source if isinstance(source, OpenSlice) else OpenSlice(str(source), home)
    if not (sources := dict(_benches(opened))):
        raise InputError(f"slice {opened.id} plays no bench, so it has no fights; open a corpus or a capture")
    return Explorer(sources, home, next(iter(sources)))


def _everything(home: Path) -> Iterator[Opener]:
    for slice_id in slice_ids(home) if (home / "slices").is_dir() else ():
        try:
            yield from _benches(OpenSlice(slice_id, home))
        except InputError:
            # Choosing it shows what is wrong with it, and the other slices stay usable.
            yield f"Slice {slice_id} (cannot be read)", partial(_first_bench, slice_id, home)
    for corpus in corpus_ids(home):
        yield f"Corpus {corpus}: its combats", partial(open_combats, corpus, workspace=home)
    for folder in _CAPTURE_FOLDERS:
        for path in sorted((home / folder).glob("*.jsonl")):
            yield f"Capture {folder}/{path.name}", partial(open_combats, path, workspace=home)


def _first_bench(slice_id: str, home: Path) -> Pairs:
    return OpenSlice(slice_id, home).pairs()


def _benches(opened: OpenSlice) -> Iterator[Opener]:
    for each in opened.benches:
        label = f"Slice {opened.id}: {each.cell} on {each.corpus_name}, {each.plan.world} world"
        yield label, partial(opened.pairs, each.cell, each.role)
