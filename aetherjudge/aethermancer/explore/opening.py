"""Opening a record of combats, and the explorer over all that a workspace holds."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from aetherjudge.aethermancer.explore.analysis import Rescue
from aetherjudge.aethermancer.explore.fights import Duel, Fight, Setting
from aetherjudge.aethermancer.explore.recorded import Recorded
from aetherjudge.aethermancer.explore.widgets import Explorer, Source
from aetherjudge.aethermancer.fidelity.capture import read_capture
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.bench.collect import BenchResult
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import corpus_ids, find_corpus, read_manifest
from aetherjudge.core.corpus.tables import with_tables
from aetherjudge.core.games import stored_profile
from aetherjudge.core.workspace import find_workspace
from aetherjudge.io.errors import InputError
from aetherjudge.report.folder import last_verdict, report_folder
from aetherjudge.study.explore.pairs import Pairs, pairs_of
from aetherjudge.study.explore.slices import OpenSlice, open_report
from aetherjudge.study.game import game_spec
from aetherjudge.study.judging import Assessment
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
    return Recorded(found, Setting(game, spec, content=terms.options.get("content")), name_of(engine))


def explore(
    source: str | Path | OpenSlice | Assessment | BenchResult | Source | Fight | Rescue | None = None,
    *,
    workspace: Path | str | None = None,
) -> Explorer:
    """The explorer's controls, for a notebook to show. A result's fights are those that were judged.

    Args:
        source: A slice, its id, or the folder of its report or draft; what `judge_engine`, `run_bench`,
            `open_bench` or `open_combats` gave; a duel, a fight or a rescue. By default, the whole workspace.
        workspace: By default the source's own, or else the one that holds the current folder.
    """
    home = find_workspace(workspace)
    if source is None:
        return Explorer(dict(_everything(home)), home, None)
    if isinstance(source, str | Path | int | float) and not last_verdict(home / str(source)):
        return _of_benches(str(source), dict(_slice(str(source), home)), home)
    found = open_report(home / source) if isinstance(source, str | Path) else source
    if isinstance(found, OpenSlice):
        return _of_benches(found.id, dict(_benches(found)), found.workspace)
    opened = _fights_of(found)
    if isinstance(opened, Pairs) and not workspace:
        home = opened.bench.workspace
    return Explorer({opened.title: lambda: opened}, home, opened.title)


def _fights_of(result: object) -> Source:
    match result:
        case Pairs() | Recorded() | Duel():
            return result
        case Assessment():
            return pairs_of(result.bench)
        case BenchResult():
            return pairs_of(result)
        case Rescue():
            return _fights_of(result.option.rollout)
        case Fight():
            return Duel(result.name, (result,))
    raise InputError(
        f"explore: a {type(result).__name__} does not hold fights with their engines and seeds; give a "
        "slice, or what judge_engine, run_bench, open_bench or open_combats gave"
    )


def _of_benches(slice_id: str, sources: dict[str, Callable[[], Source]], home: Path) -> Explorer:
    if not sources:
        raise InputError(f"slice {slice_id} plays no bench, so it has no fights; open a corpus or a capture")
    return Explorer(sources, home, next(iter(sources)))


def _slice(slice_id: str, home: Path) -> Iterator[Opener]:
    """The benches of its report, and then of its draft. With neither, they are played when chosen."""
    folders = (report_folder(home, slice_id, draft=draft) for draft in (False, True))
    for folder in [each for each in folders if last_verdict(each)] or [report_folder(home, slice_id)]:
        yield from _benches(OpenSlice(slice_id, home, folder))


def _everything(home: Path) -> Iterator[Opener]:
    for slice_id in slice_ids(home) if (home / "slices").is_dir() else ():
        try:
            yield from _slice(slice_id, home)
        except InputError:
            # Choosing it shows what is wrong with it, and the other slices stay usable.
            yield f"Slice {slice_id} (cannot be read)", partial(_first_bench, slice_id, home)
    for corpus in corpus_ids(home):
        # One that cannot be read stays listed, as choosing it shows why.
        with contextlib.suppress(InputError):
            if read_manifest(home / "corpora" / corpus).game != "aethermancer":
                continue
        yield f"Corpus {corpus}: its combats", partial(open_combats, corpus, workspace=home)
    for folder in _CAPTURE_FOLDERS:
        for path in sorted((home / folder).glob("*.jsonl")):
            yield f"Capture {folder}/{path.name}", partial(open_combats, path, workspace=home)


def _first_bench(slice_id: str, home: Path) -> Pairs:
    return OpenSlice(slice_id, home).pairs()


def _benches(opened: OpenSlice) -> Iterator[Opener]:
    draft = " (draft)" * (opened.folder == report_folder(opened.workspace, opened.id, draft=True))
    for each in opened.benches:
        world = f", {each.plan.world} world" * (
            not each.plan.match and not stored_profile(each.plan.game.name).episodic
        )
        label = f"Slice {opened.id}{draft}: {each.cell} on {each.corpus_name}{world}"
        yield label, partial(opened.pairs, each.cell, each.role)
