"""The two corpora of a new slice: ones that the workspace has, or else ones to generate."""

import itertools
from dataclasses import dataclass, replace
from pathlib import Path

from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.core.corpus.distinct import overlap
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import corpus_folder, readable_corpora
from aetherjudge.core.corpus.tables import tables_of, with_tables
from aetherjudge.core.games import GameSpec
from aetherjudge.core.workspace import carried_root
from aetherjudge.io.errors import InputError
from aetherjudge.judge.ledger.events import CorpusId, Look
from aetherjudge.judge.ledger.ledger import Ledger, read_ledger
from aetherjudge.study.calibration.assumptions import Assumptions
from aetherjudge.study.calibration.sample_size import combats_for
from aetherjudge.study.identity import identify_corpus


@dataclass(frozen=True)
class CorpusChoice:
    """The ids of a new slice's corpora. One that the workspace lacks is still to be generated."""

    design: str
    independent: str
    combats: int
    """How many the independent corpus needs."""
    tables: Path | None
    """The user's own content tables, if the design corpus was made with any."""
    passed_over: dict[str, str]
    """By id, why a held-out corpus will not do."""


def choose_corpora(workspace: Path, ledger: Ledger, slice_id: str, assumptions: Assumptions) -> CorpusChoice:
    """Choose a design corpus, and a held-out one that is unseen and large enough for the assumed gain."""
    corpora = [each for each in readable_corpora(workspace)[0] if each.manifest.game == DEFAULT_GAME]
    designs = (each for each in corpora if not each.manifest.held_out)
    design = min(designs, key=lambda each: each.id != "design", default=None)
    tables = tables_of((design.manifest, design.folder)) if design else None
    design_id = design.id if design else _free_id(workspace, ledger, "design")
    # An empty workspace has the shipped corpora, but not the ledger that tells who has played on them.
    ledgers, passed_over = (ledger, read_ledger(carried_root())), dict[str, str]()
    for corpus in (each for each in corpora if each.manifest.held_out):
        counts = corpus.manifest.counts
        if why := _seen(identify_corpus(corpus), ledgers):
            passed_over[corpus.id] = why
            continue
        needed = combats_for(replace(assumptions, snapshots=counts.snapshots / counts.combats))
        if counts.combats < needed:
            passed_over[corpus.id] = f"it has {counts.combats:,} of the {needed:,} combats that it would need"
        elif why := _unfit(corpus, design, ledgers):
            passed_over[corpus.id] = why
        else:
            return CorpusChoice(design_id, corpus.id, needed, tables, passed_over)
    new_id = _free_id(workspace, ledger, f"replay-{slice_id}".rstrip(".-"))
    return CorpusChoice(design_id, new_id, combats_for(assumptions), tables, passed_over)


def _seen(corpus: CorpusId, ledgers: tuple[Ledger, Ledger]) -> str | None:
    for ledger, whose in zip(ledgers, ("", "the shipped "), strict=True):
        for look in ledger.looks_at(corpus):
            return f"{whose}{look.by} has seen it"
    return None


def _unfit(corpus: Corpus, design: Corpus | None, ledgers: tuple[Ledger, Ledger]) -> str | None:
    """The faults that take the game to find, which is slow to load."""
    try:
        game = with_tables(GameSpec(), corpus, *filter(None, [design])).load()
        if design and not overlap(design, corpus, game).distinct:
            return f"it shares combats with {design.id}"
        return _seen(identify_corpus(corpus, game), ledgers)
    except InputError as error:
        return str(error)


def _free_id(workspace: Path, ledger: Ledger, stem: str) -> str:
    # The id is the generator's seed, so that of a deleted corpus would deal its combats again.
    seen = {look.corpus.id for look in ledger.events(Look)}
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in seen and not corpus_folder(name, workspace).exists())
