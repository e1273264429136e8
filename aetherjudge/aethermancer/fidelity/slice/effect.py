"""What a fix did to a bench."""

from collections.abc import Callable

from aetherjudge.aethermancer.fidelity.slice.published import Published, PublishedStage
from aetherjudge.aethermancer.fidelity.slice.record import FixEffect
from aetherjudge.bench.results import Summary
from aetherjudge.report.markup import NOT_APPLICABLE, Html, caveat, count, prose, signed, stack, table
from aetherjudge.report.wording import cluster_p, cost_unit, defeats, estimate, ratio, tally

_COST = "Cost ratio per decision"
_ROWS: dict[str, Callable[[Summary], str]] = {
    "RAW": lambda each: tally(each.raw),
    "STRICT": lambda each: tally(each.strict),
    "Net STRICT wins a pair": lambda each: estimate(each.clusters.mean_difference, "+.2f"),
    "Cluster test, p": lambda each: cluster_p(each.clusters, "paper"),
    "Defeats, baseline → candidate": defeats,
    "Defeats delta": lambda each: signed(each.defeats_delta),
    _COST: lambda each: ratio(each.cost.interval),
    "Cost measured in": lambda each: cost_unit(each.cost.unit or NOT_APPLICABLE),
    "Failed trials": lambda each: str(sum(sum(causes.values()) for _, causes in each.failures)),
}


def change(effect: FixEffect) -> str:
    before, after = effect.results["before"], effect.results["after"]
    return (
        f"On the bench, the fix changed a move in {effect.pairs_with_other_moves or 'none'} of "
        f"{count(after.pairs.finished, 'pair')}, "
        f"and an outcome in {effect.pairs_with_other_outcome or 'none'}. "
        f"The cost per decision goes from {ratio(before.cost.interval)} to {ratio(after.cost.interval)}, "
        f"STRICT from {tally(before.strict)} to {tally(after.strict)}, and the defeats delta from "
        f"{signed(before.defeats_delta)} to {signed(after.defeats_delta)}."
    )


def section(effect: FixEffect, published: Published | None) -> Html:
    corpus, ours = effect.corpus, (effect.results["before"], effect.results["after"])
    theirs = [_published(each) for each in (published.before, published.after)] if published else []
    header = ("", "Before", "After", *(("Published, before", "Published, after") if published else ()))
    rows = [(name, *map(row, ours), *(each.get(name, "") for each in theirs)) for name, row in _ROWS.items()]
    parts = [
        prose(
            f"{effect.candidate} against {effect.baseline} in the {effect.world} world, on {corpus.id} "
            f"({corpus.provenance}): {count(corpus.snapshots, 'snapshot')} "
            f"from {count(corpus.combats, 'combat')}. "
            "Both benches play the same snapshots. They have no bearing on the verdict, and promote nothing.",
            change(effect),
        ),
        table(header, rows),
        prose("Tallies are wins–losses–ties. Brackets hold 95% intervals by combat."),
    ]
    if published:
        parts.append(
            prose(f"The published figures come from other corpora and another simulator. {published.note}")
        )
    if effect.reranks_baseline and effect.world == "exact" and not any(each.raw.losses for each in ours):
        parts.append(
            caveat(
                "The candidate's zero losses in the exact world hold by construction, and are no evidence."
            )
        )
    if differing := " and ".join(ours[1].differs_from_corpus):
        parts.append(
            caveat(f"The corpus {corpus.id} was made with other {differing} than the fixed simulator's.")
        )
    return stack(*parts)


def _published(stage: PublishedStage) -> dict[str, str]:
    figures = {
        "RAW": stage.raw and "–".join(map(str, stage.raw)),
        "STRICT": stage.strict and "–".join(map(str, stage.strict)),
        "Defeats delta": None if stage.defeats_delta is None else signed(stage.defeats_delta),
        _COST: None if stage.cost_ratio is None else f"{stage.cost_ratio:.2f}×",
    }
    return {name: figure or "not given" for name, figure in figures.items()}
