"""Whether a corpus can tell engines apart, and how it differs from another. Figures only, and no wording."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl
from pydantic import BaseModel, Field
from scipy.cluster.hierarchy import DisjointSet

from aetherjudge.bench.executor import Executor
from aetherjudge.bench.plan import SIDES
from aetherjudge.bench.results import Clusters, Match
from aetherjudge.bench.summary import summarize
from aetherjudge.bench.totals import ByCluster
from aetherjudge.core.corpus.distinct import decode, identities, overlap
from aetherjudge.core.corpus.model import Corpus, Counts, Provenance
from aetherjudge.core.measures import Measures
from aetherjudge.core.protocol import AnyGame
from aetherjudge.io.errors import InputError
from aetherjudge.judge.criteria import COUNTED
from aetherjudge.judge.evidence import Play
from aetherjudge.stats.intervals import Estimate, mean
from aetherjudge.study.league.play import Ground, LeagueSetting, first_error


class Duplicates(BaseModel, frozen=True):
    states: list[list[str]]
    """Groups of snapshots that hold the very same state."""
    combats: list[list[str]]
    """Groups of names that stand for one combat."""


def duplicates(corpus: Corpus, game: AnyGame) -> Duplicates:
    ids_by_state: dict[str, list[str]] = defaultdict(list)
    first_name: dict[str, str] = {}
    names = DisjointSet(snapshot.combat for snapshot in corpus.snapshots)
    for snapshot in corpus.snapshots:
        state, identity = identities(game, decode(game, corpus, snapshot))
        ids_by_state[state].append(snapshot.id)
        names.merge(first_name.setdefault(identity, snapshot.combat), snapshot.combat)
    return Duplicates(states=_groups(ids_by_state.values()), combats=_groups(names.subsets()))


def tag_shares(corpus: Corpus, tag: str) -> dict[str, float] | None:
    """The share of snapshots with each value of a tag. None unless every snapshot has it."""
    if any(tag not in snapshot.tags for snapshot in corpus.snapshots):
        return None
    counts = Counter(str(snapshot.tags[tag]) for snapshot in corpus.snapshots)
    return {value: number / counts.total() for value, number in sorted(counts.items())}


def species(corpus: Corpus, game: AnyGame) -> list[set[str]] | None:
    """The species on either side in each snapshot. None for a game that has none."""
    if not hasattr(game, "species"):
        return None
    return [game.species(decode(game, corpus, snapshot)) for snapshot in corpus.snapshots]


def _groups(groups: Iterable[Iterable[str]]) -> list[list[str]]:
    return sorted(members for members in map(sorted, groups) if len(members) > 1)


WEAK = "heuristic-baseline"
FLOOR = "random"


class Gap(BaseModel, frozen=True):
    """A weaker engine against the champion. A small `reverse_p_value` shows it to be worse."""

    engine: str
    defeat_rate: Estimate | None
    defeats_saved: Clusters
    strict_wins: Clusters
    gain: Clusters | None = Field(default=None, exclude_if=lambda gain: gain is None)
    """In the game's default measure, if that is neither of those."""
    match: Match | None = Field(default=None, exclude_if=lambda match: match is None)


class Ceiling(BaseModel, frozen=True):
    """The champion in the game's own measure, beside the best that any engine reached in any trial."""

    mean: float
    best: float
    trials_at_best: int
    trials_at_worst: int


class Room(BaseModel, frozen=True):
    """What the champion leaves for a better engine to do."""

    trials: int
    defeats: int
    defeat_rate: Estimate | None
    combats_with_defeat: int
    combats_with_victory: int


class Profile(BaseModel, frozen=True):
    """One side of a shift. Shares are of snapshots."""

    corpus: str
    provenance: Provenance
    counts: Counts
    length: Estimate | None
    """From a snapshot to the end, as the champion plays it."""
    steps: Estimate | None
    """The champion's simulator steps a trial."""
    defeat_rate: Estimate | None
    tiers: dict[str, float] | None
    species: int | None
    own_species: list[str]
    """Those that the other corpus lacks."""
    own_species_share: float


class Shift(BaseModel, frozen=True):
    length_unit: str
    """`rounds`, or `decisions` in a game that counts no rounds."""
    here: Profile
    there: Profile
    shared_combats: int


class Admission(BaseModel, frozen=True):
    setting: LeagueSetting
    provenance: Provenance
    counts: Counts
    combats: int
    """How many are really different. Tests and intervals count a combat with two names once."""
    differs_from_corpus: tuple[str, ...]
    champion: str
    room: Room
    headroom: Gap | None
    floor: Gap | None
    duplicates: Duplicates
    shift: Shift | None
    ceiling: Ceiling | None = Field(default=None, exclude_if=lambda ceiling: ceiling is None)
    cluster: str = Field(default="combat", exclude_if=lambda word: word == "combat")
    """The game's word for what the other fields call a combat."""
    play: Play = Field(default="trials", exclude_if=lambda play: play == "trials")


def check_corpus(
    ground: Ground,
    corpus: Corpus,
    against: Corpus | None = None,
    executor: Executor | None = None,
    weak: str | None = WEAK,
    floor: str | None = FLOOR,
) -> Admission:
    """`ground.engines` holds the champion, and the engines `weak` and `floor`. One of those may be None."""
    game, plan = ground.loaded, ground.plan(ground.champion)
    measures = plan.measures(game)
    repeats = duplicates(corpus, game)
    other_repeats = duplicates(against, game) if against else repeats

    def play(key: str, where: Corpus, twins: Duplicates) -> pl.DataFrame:
        pairs = ground.benches([key], where, executor)[0].pairs
        if error := first_error(pairs, "candidate"):
            raise InputError(
                f"{key} failed on corpus {where.id} ({error}), and its failures would pass for headroom; "
                "mend that, and run again with --fresh"
            )
        merged = {name: group[0] for group in twins.combats for name in group}
        return pairs.with_columns(pl.col("cluster").replace(merged))

    played = {key: play(key, corpus, repeats) for key in (weak, floor) if key}
    (first, here), shift = next(iter(played.items())), None
    if against:
        there = play(first, against, other_repeats)
        in_rounds = all("baseline_final_round" in pairs.columns for pairs in (here, there))
        shift = Shift(
            length_unit="rounds" if in_rounds else "decisions",
            here=_profile(game, corpus, against, here, in_rounds),
            there=_profile(game, against, corpus, there, in_rounds),
            shared_combats=len({name for name, _ in overlap(corpus, against, game).combats}),
        )
    made_with = corpus.manifest.fingerprints
    return Admission(
        setting=ground.setting(corpus),
        provenance=corpus.manifest.provenance,
        counts=corpus.manifest.counts,
        combats=here["cluster"].n_unique(),
        differs_from_corpus=tuple(
            n for n, now in game.fingerprints().items() if made_with.get(n, now) != now
        ),
        champion=ground.champion,
        room=_room(here),
        headroom=_gap(weak, played[weak], measures) if weak else None,
        floor=_gap(floor, played[floor], measures) if floor else None,
        duplicates=repeats,
        shift=shift,
        ceiling=None if measures.default in COUNTED or ground.match else _ceiling(played.values(), measures),
        cluster=plan.cluster,
        play=ground.play,
    )


def _gap(key: str, pairs: pl.DataFrame, measures: Measures) -> Gap:
    by_defeats = summarize(pairs, "defeats_saved")
    return Gap(
        engine=key,
        defeat_rate=by_defeats.defeats.candidate_rate if by_defeats.defeats else None,
        defeats_saved=by_defeats.clusters,
        strict_wins=summarize(pairs, "strict_wins").clusters,
        gain=None if measures.default in COUNTED else summarize(pairs, measures.default).clusters,
        match=by_defeats.match,
    )


def _ceiling(benches: Iterable[pl.DataFrame], measures: Measures) -> Ceiling:
    readings = [ByCluster(pairs).values(measures.default, side) for pairs in benches for side in SIDES]
    champion, seen = readings[0], np.concatenate(readings)
    worst, best = sorted([seen.min(), seen.max()], reverse=measures.default in measures.lower)
    at_best, at_worst = (int((champion == each).sum()) for each in (best, worst))
    return Ceiling(mean=champion.mean(), best=best, trials_at_best=at_best, trials_at_worst=at_worst)


def _room(pairs: pl.DataFrame) -> Room:
    defeats = summarize(pairs).defeats
    lost = pairs["baseline_defeated"]
    return Room(
        trials=pairs.height,
        defeats=int(lost.sum()),
        defeat_rate=defeats.baseline_rate if defeats else None,
        combats_with_defeat=pairs["cluster"].filter(lost).n_unique(),
        combats_with_victory=pairs["cluster"].filter(~lost).n_unique(),
    )


def _profile(game: AnyGame, corpus: Corpus, other: Corpus, pairs: pl.DataFrame, in_rounds: bool) -> Profile:
    length = pl.col("baseline_decisions")
    if in_rounds and hasattr(game, "facts"):
        first = {each.id: game.facts(decode(game, corpus, each))["round"] for each in corpus.snapshots}
        length = pl.col("baseline_final_round") - pl.col("snapshot").replace_strict(first) + 1
    ours, theirs = species(corpus, game) or [], species(other, game) or []
    known = set[str]().union(*ours)
    own = known.difference(*theirs)
    return Profile(
        corpus=corpus.id,
        provenance=corpus.manifest.provenance,
        counts=corpus.manifest.counts,
        length=_mean(pairs, length),
        steps=None if pairs["baseline_steps"].null_count() else _mean(pairs, pl.col("baseline_steps")),
        defeat_rate=_room(pairs).defeat_rate,
        tiers=tag_shares(corpus, "tier"),
        species=len(known) if ours else None,
        own_species=sorted(own),
        own_species_share=sum(bool(present & own) for present in ours) / len(corpus.snapshots),
    )


def _mean(pairs: pl.DataFrame, figure: pl.Expr) -> Estimate | None:
    totals = pairs.group_by("cluster").agg(total=figure.sum(), size=pl.len()).sort("cluster")
    found = mean(totals["total"].to_numpy(), totals["size"].to_numpy())
    if found is None or found.low is None or found.at_least is None:
        return found
    # Few combats can give an interval that reaches under zero, where no length or cost does.
    return replace(found, low=max(found.low, 0), at_least=max(found.at_least, 0))
