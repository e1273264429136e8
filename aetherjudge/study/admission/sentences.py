"""A corpus check in plain sentences."""

from dataclasses import dataclass, field

from aetherjudge.bench.results import Clusters
from aetherjudge.judge.gates import LEAST_CLUSTERS
from aetherjudge.judge.ladder import FEW_CLUSTERS
from aetherjudge.report.finding import elo
from aetherjudge.report.markup import count
from aetherjudge.report.terms import terms_of
from aetherjudge.report.wording import estimate, figure, rate
from aetherjudge.stats.exact import format_p
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.admission.figures import Admission, Gap, Profile, Shift

ALPHA = 0.05
EXTREME_SHARE = 0.05
"""A champion that loses, or wins, less than this share of trials leaves little to measure."""
LENGTH_SHIFT = 1.2
SHARE_SHIFT = 0.25
"""The share of snapshots that would have to change tier, or that holds a species new to the other corpus."""

_MOST_NAMED = 3
_MOST_SPECIES = 12


@dataclass
class CorpusReport:
    title: str
    findings: dict[str, list[str]] = field(default_factory=dict)
    """The sentences of the report, by heading."""
    warnings: dict[str, str] = field(default_factory=dict)
    """Each warning's text, by a fixed code such as `TOO_EASY`."""


def read_admission(check: Admission) -> CorpusReport:
    setting = check.setting
    reading = CorpusReport(
        f"{setting.corpus} ({check.provenance}): {count(check.counts.snapshots, 'snapshot')} from "
        f"{count(check.counts.combats, check.cluster)}, played in the {setting.world} world with "
        f"{count(setting.seeds, 'seed')} each. Brackets hold 95% intervals by {check.cluster}."
    )
    for part in (_size, _room, _gaps, _duplicates):
        part(check, reading)
    if check.shift:
        sentences = reading.findings[f"Against {_named(check, check.shift.there)}"] = []
        for aspect in (_length, _tiers, _species, _sharing):
            sentences += aspect(check, check.shift, reading.warnings)
    if check.differs_from_corpus:
        reading.warnings["OTHER_RULES"] = (
            f"It was made under other {' and '.join(check.differs_from_corpus)} than it was played with here."
        )
    return reading


def _named(check: Admission, profile: Profile) -> str:
    return f"{profile.corpus} ({profile.provenance}, {count(profile.counts.combats, check.cluster)})"


def _size(check: Admission, reading: CorpusReport) -> None:
    combats = count(check.combats, f"different {check.cluster}")
    if check.combats < LEAST_CLUSTERS:
        reading.warnings["TOO_SMALL"] = (
            f"It has {combats}, and every verdict on under {LEAST_CLUSTERS} is INCONCLUSIVE. "
            f"Add {check.cluster}s."
        )
    elif check.combats < FEW_CLUSTERS:
        reading.warnings["FEW_COMBATS"] = (
            f"It has {combats}. Under {FEW_CLUSTERS}, intervals are rough and only a large gain will show."
        )


def _room(check: Admission, reading: CorpusReport) -> None:
    room, champion = check.room, check.champion
    if check.play == "match":
        return
    if ceiling := check.ceiling:
        trial = "episode" if check.play == "episodes" else "trial"
        best, share = figure(ceiling.best, digits=4), ceiling.trials_at_best / room.trials
        reading.findings["Headroom"] = [
            f"The champion, {champion}, averages {figure(ceiling.mean, digits=4)}. The best that any engine "
            f"reached is {best}, as it does in {ceiling.trials_at_best:,} of {count(room.trials, trial)}."
        ]
        if 1 - share < EXTREME_SHARE:
            reading.warnings["TOO_EASY"] = (
                f"{champion} reaches {best} in {share:.0%} of {trial}s. If no more can be had, a better "
                f"engine would hardly show. Add harder {check.cluster}s."
            )
        elif 1 - ceiling.trials_at_worst / room.trials < EXTREME_SHARE:
            reading.warnings["TOO_HARD"] = (
                f"{champion} nearly always has the worst result that any engine had, so a worse engine would "
                f"hardly show. Add easier {check.cluster}s."
            )
        return
    reading.findings["Headroom"] = [
        f"The champion, {champion}, loses {room.defeats:,} of {count(room.trials, 'trial')}, "
        f"{rate(room.defeat_rate)}. It has defeats left to save in {room.combats_with_defeat} of "
        f"{count(check.combats, check.cluster)}, and wins at least once in {room.combats_with_victory}."
    ]
    lost = room.defeats / room.trials
    if lost < EXTREME_SHARE:
        reading.warnings["TOO_EASY"] = (
            f"{champion} loses {lost:.0%} of trials, so a better engine has hardly a defeat to save. "
            f"Add harder {check.cluster}s, or measure STRICT wins."
        )
    elif 1 - lost < EXTREME_SHARE:
        reading.warnings["TOO_HARD"] = (
            f"{champion} wins {1 - lost:.0%} of trials. Most snapshots may be lost whatever is played, and a "
            f"worse engine would hardly show. Add easier {check.cluster}s."
        )
    elif room.combats_with_defeat < LEAST_CLUSTERS <= check.combats:
        reading.warnings["FEW_DEFEATS"] = (
            f"{champion} is defeated in only {count(room.combats_with_defeat, check.cluster)}. Even an "
            f"engine that saved every defeat could not reach a p of {ALPHA}. Add {check.cluster}s, or "
            "measure STRICT wins."
        )


def _gaps(check: Admission, reading: CorpusReport) -> None:
    for heading, gap in (("Headroom", check.headroom), ("Floor", check.floor)):
        if gap is None:
            continue
        sentences = reading.findings.setdefault(heading, [])
        sentences += _gap(check, gap)
        if heading == "Floor" and not gap.gain and gap.defeat_rate and gap.defeat_rate.value < 1:
            sentences.append(f"So {1 - gap.defeat_rate.value:.0%} of trials are won with no skill at all.")
        measures = {"defeats": gap.defeats_saved, "STRICT wins": gap.strict_wins}
        measures = {_measure(check, gap.gain): gap.gain} if gap.gain else measures
        if blind := [name for name, clusters in measures.items() if not _worse(clusters)]:
            reading.warnings[f"NO_{heading.upper()}"] = (
                f"{gap.engine} is not measurably worse than {check.champion} in {' or in '.join(blind)}. "
                "A corpus that cannot show that gap is unlikely to show a smaller one."
            )


def _measure(check: Admission, clusters: Clusters) -> str:
    return terms_of("", check.play, 1).name(clusters.measure)


def _worse(clusters: Clusters) -> bool:
    return clusters.reverse_p_value <= ALPHA


def _gap(check: Admission, gap: Gap) -> list[str]:
    def sentence(measure: str, clusters: Clusters, who: str = "it") -> str:
        size = elo(gap.match) if gap.match else f"{estimate(clusters.mean_difference, '+.2f')} per pair"
        return (
            f"In {measure} {who} is {'' if _worse(clusters) else 'not '}measurably worse than "
            f"{check.champion}: {size}, worse in "
            f"{count(clusters.worse, check.cluster)} and better in {clusters.better} "
            f"(p {format_p(clusters.reverse_p_value)})."
        )

    if gap.gain:
        return [sentence(_measure(check, gap.gain), gap.gain, gap.engine)]
    return [
        f"{gap.engine} loses {rate(gap.defeat_rate)} of trials.",
        sentence("defeats saved", gap.defeats_saved),
        sentence("net STRICT wins", gap.strict_wins),
    ]


def _duplicates(check: Admission, reading: CorpusReport) -> None:
    states, combats = check.duplicates.states, check.duplicates.combats

    def listed(groups: list[list[str]]) -> str:
        return _some([_some(group, " = ", _MOST_NAMED) for group in groups], "; ", _MOST_NAMED)

    reading.findings["Duplicates"] = [
        f"Identical states: {listed(states)}." if states else "No two snapshots hold the same state.",
        f"One {check.cluster} under several names: {listed(combats)}."
        if combats
        else f"No {check.cluster} has two names.",
    ]
    if states:
        spare = count(sum(len(group) - 1 for group in states), "snapshot")
        reading.warnings["DUPLICATE_STATES"] = f"Repeats add weight and no evidence. Leave out {spare}."
    if combats:
        reading.warnings["DUPLICATE_COMBATS"] = (
            f"Its {check.counts.combats} names stand for {count(check.combats, check.cluster)}, so a "
            f"bench would overstate its evidence. Give each {check.cluster} one name. The figures here count "
            "each once."
        )


def _length(check: Admission, shift: Shift, warnings: dict[str, str]) -> list[str]:
    here, there, unit = shift.here, shift.there, shift.length_unit
    if not (here.length and there.length):
        return []
    sentences = [
        f"Length: from a snapshot the champion plays {estimate(here.length, '.1f')} {unit} on {here.corpus}, "
        f"and {estimate(there.length, '.1f')} on {there.corpus}.",
    ]
    if check.play == "trials":
        sentences.append(
            f"Difficulty: it loses {rate(here.defeat_rate)} of trials on {here.corpus}, and "
            f"{rate(there.defeat_rate)} on {there.corpus}."
        )
    if here.steps and there.steps:
        sentences.append(
            f"Cost: a trial takes it {estimate(here.steps, ',.0f')} steps on {here.corpus}, and "
            f"{estimate(there.steps, ',.0f')} on {there.corpus}."
        )
    (short, shorter), (long, longer) = sorted(
        [(here.length, here.corpus), (there.length, there.corpus)], key=lambda each: each[0].value
    )
    if short.value > 0 and (ratio := long.value / short.value) >= LENGTH_SHIFT:
        doubt = "" if _apart(short, long) else ", though that may be chance"
        warnings["LENGTH_SHIFT"] = (
            f"Trials on {longer} last {ratio:.1f} times as many {unit} as on {shorter}{doubt}. An engine "
            f"that plays {check.cluster}s out, such as a reranker, will look cheaper on {shorter}."
        )
    return sentences


def _apart(lesser: Estimate, greater: Estimate) -> bool:
    return lesser.high is not None and greater.low is not None and lesser.high < greater.low


def _tiers(check: Admission, shift: Shift, warnings: dict[str, str]) -> list[str]:
    here, there = shift.here, shift.there
    if here.tiers is None and there.tiers is None and here.species is None:
        return []
    if here.tiers is None or there.tiers is None:
        untagged = " and ".join(each.corpus for each in (here, there) if each.tiers is None)
        return [f"Tier: not compared, as snapshots of {untagged} have no tier tag."]
    tiers = sorted(here.tiers | there.tiers)
    shares = [(here.tiers.get(tier, 0), there.tiers.get(tier, 0)) for tier in tiers]
    distance = sum(abs(ours - theirs) for ours, theirs in shares) / 2
    lacks = [
        f" {name} has no tier {' or '.join(missing)}."
        for name, held in ((here.corpus, here.tiers), (there.corpus, there.tiers))
        if (missing := [tier for tier in tiers if tier not in held])
    ]
    if lacks or distance >= SHARE_SHIFT:
        warnings["TIER_SHIFT"] = (
            f"{distance:.0%} of one corpus's snapshots would have to change tier to match the other's."
            + "".join(lacks)
        )
    cells = (f"tier {tier}, {a:.0%} and {b:.0%}" for tier, (a, b) in zip(tiers, shares, strict=True))
    return [f"Tier, as shares of the snapshots of {here.corpus} and {there.corpus}: {'; '.join(cells)}."]


def _species(check: Admission, shift: Shift, warnings: dict[str, str]) -> list[str]:
    sentences, strange = [], []
    for one, other in ((shift.here, shift.there), (shift.there, shift.here)):
        if one.species is None:
            return []
        own = f"all of them in {other.corpus} too"
        if one.own_species:
            own = (
                f"of which {other.corpus} lacks {len(one.own_species)} "
                f"({_some(one.own_species, ', ', _MOST_SPECIES)})"
            )
        sentences.append(f"Species: {one.corpus} has {one.species}, {own}.")
        if one.own_species_share >= SHARE_SHIFT:
            strange.append(
                f"{one.own_species_share:.0%} of the snapshots of {one.corpus} hold a species that "
                f"{other.corpus} lacks."
            )
    if strange:
        warnings["SPECIES_SHIFT"] = " ".join([*strange, "What is tuned to one's species may not carry over."])
    return sentences


def _sharing(check: Admission, shift: Shift, warnings: dict[str, str]) -> list[str]:
    if not shift.shared_combats:
        return [f"They share no {check.cluster}."]
    warnings["NOT_DISTINCT"] = "Neither can be an independent replay of the other; see `corpus distinct`."
    return [f"They share {count(shift.shared_combats, check.cluster)}."]


def _some(names: list[str], joint: str, most: int) -> str:
    return joint.join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
