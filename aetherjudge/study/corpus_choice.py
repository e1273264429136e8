"""The two corpora of a new slice: ones that the workspace has, or else ones to generate."""

import itertools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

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
from aetherjudge.study.calibration.assumptions import EVERY, Assumptions
from aetherjudge.study.calibration.sample_size import combats_for
from aetherjudge.study.corpus_sizes import sizes_for
from aetherjudge.study.identity import identify_corpus

_FEWEST = 20
"""Nothing is known of another game's spread, so a held-out corpus of so many clusters is taken as meant."""
_FOR_CORRUPTION = 200
"""Combats. They show a gain of a fifth of a combat's standard deviation about four times in five."""


@dataclass(frozen=True)
class CorpusChoice:
    """The ids of a new slice's corpora. One that the workspace lacks is still to be generated."""

    design: str
    independent: str
    combats: int
    """How many clusters the independent corpus needs."""
    passed_over: dict[str, str]
    """By id, why a held-out corpus will not do."""
    missing: dict[str, dict[str, Any]]
    """By id, the options of `corpus generate` for each that the workspace lacks."""


def usual_design(workspace: Path, game: GameSpec) -> Corpus | None:
    designs = (each for each in _corpora_of(workspace, game) if not each.manifest.held_out)
    return min(designs, key=lambda each: each.id != "design", default=None)


def choose_corpora(
    workspace: Path,
    ledger: Ledger,
    slice_id: str,
    game: GameSpec,
    design: Corpus | None,
    gain: Assumptions | None,
) -> CorpusChoice:
    """Choose a held-out corpus that is unseen, large enough and of the design corpus's strength.

    Only the default game's defeats have a model, by which to size a corpus for the assumed `gain`.
    """
    is_modelled, cluster = game.name == DEFAULT_GAME, game.profile.cluster
    corpora = _corpora_of(workspace, game)
    # A corpus that was not generated counts as of the seen strength if it has no defeats to save.
    as_seen = _is_as_seen(design) if design and design.manifest.recipe else is_modelled and gain is None
    stem = "design" if is_modelled else f"design-{slice_id}"
    design_id = design.id if design else _free_id(workspace, ledger, stem)
    # An empty workspace has the shipped corpora, but not the ledger that tells who has played on them.
    ledgers, passed_over = (ledger, read_ledger(carried_root())), dict[str, str]()
    independent, combats = None, 0
    for corpus in (each for each in corpora if each.manifest.held_out):
        counts = corpus.manifest.counts
        if why := _seen(identify_corpus(corpus), ledgers):
            passed_over[corpus.id] = why
            continue
        length = counts.snapshots / counts.combats
        needed = combats_for(replace(gain, snapshots=length)) if gain else _FEWEST
        if corpus.manifest.recipe and _is_as_seen(corpus) != as_seen:
            passed_over[corpus.id] = f"its enemies are of another strength than those of {design_id}"
        elif counts.combats < needed:
            passed_over[corpus.id] = (
                f"it has {counts.combats:,} of the {needed:,} {cluster}s that it would need"
            )
        elif why := _unfit(corpus, design, game, ledgers):
            passed_over[corpus.id] = why
        else:
            independent, combats = corpus.id, needed if gain else counts.combats
            break

    missing: dict[str, dict[str, Any]] = {}
    if not (design and independent):
        first, second, size = (
            _modelled_recipes(game, design, gain, as_seen) if is_modelled else _recipes(game, design, corpora)
        )
        missing |= {} if design else {design_id: first}
        if not independent:
            independent, combats = _free_id(workspace, ledger, f"replay-{slice_id}"), size
            missing[independent] = {"held-out": True, **second}
    return CorpusChoice(design_id, independent, combats, passed_over, missing)


def _corpora_of(workspace: Path, game: GameSpec) -> list[Corpus]:
    return [
        each
        for each in readable_corpora(workspace)[0]
        if each.manifest.game == game.name
        and (game.name == DEFAULT_GAME or each.manifest.rules == game.options.get("rules"))
    ]


def _is_as_seen(corpus: Corpus) -> bool:
    return (corpus.manifest.recipe or {}).get("strength") == "seen"


_Recipes = tuple[dict[str, Any], dict[str, Any], int]
"""The options that generate a design corpus, those for a held-out one, and the latter's size."""


def _modelled_recipes(
    game: GameSpec, design: Corpus | None, gain: Assumptions | None, as_seen: bool
) -> _Recipes:
    tables = tables_of((design.manifest, design.folder)) if design else None
    shared = (
        {**game.options} | ({"content": tables} if tables else {}) | ({"strength": "seen"} if as_seen else {})
    )
    combats = combats_for(gain) if gain else _FOR_CORRUPTION
    return shared, {"combats": combats, "every": EVERY, **shared}, combats


def _recipes(game: GameSpec, design: Corpus | None, others: list[Corpus]) -> _Recipes:
    loaded = game.load()
    sizes = sizes_for(loaded, design, others)
    # The command's own defaults go unsaid.
    usual = {"snapshots": 1, "openings": getattr(loaded, "opening_moves", None)}
    rest = {name: value for name, value in sizes.recipe.items() if value != usual.get(name)}
    first, second = ({"game": game.name, "games": games, **rest, **game.options} for games in sizes[:2])
    return first, second, sizes.held_out


def _seen(corpus: CorpusId, ledgers: tuple[Ledger, Ledger]) -> str | None:
    for ledger, whose in zip(ledgers, ("", "the shipped "), strict=True):
        for look in ledger.looks_at(corpus):
            return f"{whose}{look.by} has seen it"
    return None


def _unfit(
    corpus: Corpus, design: Corpus | None, spec: GameSpec, ledgers: tuple[Ledger, Ledger]
) -> str | None:
    """The faults that take the game to find, which is slow to load."""
    try:
        game = with_tables(spec, corpus, *filter(None, [design])).load()
        if design and not overlap(design, corpus, game).distinct:
            return f"it shares {spec.profile.cluster}s with {design.id}"
        return _seen(identify_corpus(corpus, game), ledgers)
    except InputError as error:
        return str(error)


def _free_id(workspace: Path, ledger: Ledger, stem: str) -> str:
    # The id is the generator's seed, so that of a deleted corpus would deal its combats again.
    seen, stem = {look.corpus.id for look in ledger.events(Look)}, stem.rstrip(".-")
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in seen and not corpus_folder(name, workspace).exists())
