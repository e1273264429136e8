"""What a replication found, in words and as a table of verdicts."""

from collections import Counter
from collections.abc import Iterable, Iterator

from aetherjudge.aethermancer.replication.record import Outcome, ReplicationRecord
from aetherjudge.report.markup import NOT_APPLICABLE, Html, count, prose, stack, table
from aetherjudge.report.page import Sections
from aetherjudge.study.kind import Result


def finding(record: ReplicationRecord) -> str:
    """Whether the recorded verdict was typical, and how often the sequence ends as it was published."""
    return " ".join((_how_typical(record), *_how_it_ends(record)))


def headlines(record: ReplicationRecord) -> Iterator[str]:
    """A line for each step, with the count of each verdict."""

    def tally(outcomes: Iterable[Outcome]) -> str:
        return ", ".join(f"{name} {n}" for name, n in Counter(o.verdict for o in outcomes).most_common())

    for step in record.sequence:
        strict = tally(draw.outcomes[step] for draw in record.draws)
        lenient = tally(draw.without_clause[step] for draw in record.draws)
        yield f"slice {step}: {strict}" + f"; without the sampled world: {lenient}" * (lenient != strict)


def sections(result: Result[ReplicationRecord]) -> Sections:
    record = result.details
    draws, shared = record.draws, sum(draw.shared_snapshots > 0 for draw in record.draws)
    setup = prose(
        f"Each of {count(len(draws), 'draw')}, {draws[0].seed} to {draws[-1].seed}, generates "
        f"{' and '.join(draws[0].corpora)} anew from the same recipes. It then goes through slices "
        f"{', '.join(record.sequence)} on an empty ledger of its own. Every draw is counted. "
        f"Draws whose corpora share a combat: {shared or 'none'}.",
        "A slice plays only its reference cell, so no other cell can contradict it. The sampled-world "
        "clause is our addition to the study's rule: the independent corpus must pass with real dice too. "
        "The same trials are judged on a second ledger without it.",
    )
    return Sections({"How often each verdict comes": _verdict_table(record)}, setup)


def _verdict_table(record: ReplicationRecord) -> Html:
    rows, draws = [], len(record.draws)
    for step in record.sequence:
        strict = Counter(draw.outcomes[step].ruling for draw in record.draws)
        lenient = Counter(draw.without_clause[step].ruling for draw in record.draws)
        for ruling, _ in (strict + lenient).most_common():
            rows.append((step, ruling, _share(strict[ruling], draws), _share(lenient[ruling], draws)))
    known = [
        (
            step,
            *(
                series.outcomes[step].ruling if step in series.outcomes else NOT_APPLICABLE
                for series in (record.recorded, record.published)
            ),
        )
        for step in record.sequence
    ]
    return stack(
        table(("Slice", "Verdict", "With the clause", "Without it"), rows, labels=2),
        prose(f"Counts are out of {count(draws, 'draw')}, with exact 95% intervals of the share."),
        table(("Slice", "On our record", "Published"), known, labels=3),
    )


def _how_typical(record: ReplicationRecord) -> str:
    """Of the first step whose recorded verdict is not the published one, or else of the first step."""
    ours, theirs, draws = record.recorded.outcomes, record.published.outcomes, len(record.draws)
    differing = (name for name in ours if name in theirs and ours[name].verdict != theirs[name].verdict)
    step = next(differing, next(iter(record.sequence)))
    verdicts = Counter(draw.outcomes[step].verdict for draw in record.draws)
    if step not in ours:
        verdict, hits = verdicts.most_common(1)[0]
        return f"On fresh corpora, slice {step} ends {verdict} in {_of_draws(hits, draws)}."
    verdict = ours[step].verdict
    low, high = _interval(hits := verdicts[verdict], draws)
    if high < 0.5:
        reading = "was an unlucky draw" if verdict == "REJECT" else "was an unusual draw"
    elif low > 0.5:
        reading = "is the usual outcome, and no accident of one draw"
    else:
        reading = "may be the exception or the rule" if hits else "may have been an unusual draw"
    return (
        f"Our {verdict} in slice {step} {reading}: on fresh corpora from the same recipes, it comes in "
        f"{_of_draws(hits, draws)}."
    )


def _how_it_ends(record: ReplicationRecord) -> Iterator[str]:
    draws, theirs = record.draws, record.published.outcomes
    rejected = sum(any(each.verdict == "REJECT" for each in draw.outcomes.values()) for draw in draws)
    if len(record.sequence) > 1:
        yield f"Some step rejects the candidate in {_of_draws(rejected, len(draws))}."
    if not theirs:
        return

    def as_published(outcomes: dict[str, Outcome]) -> bool:
        return all(
            outcomes[step].verdict == each.verdict and set(each.tags) <= set(outcomes[step].tags)
            for step, each in theirs.items()
        )

    strict = sum(as_published(draw.outcomes) for draw in draws)
    lenient = sum(as_published(draw.without_clause) for draw in draws)
    yield (
        f"The whole series gets the published verdicts in {_of_draws(strict, len(draws))}. Without our "
        f"demand that the lead hold with real dice too, it does in {_of_draws(lenient, len(draws))}."
    )


def _interval(hits: int, draws: int) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval, which is exact for independent draws."""
    from scipy.stats import binomtest

    low, high = binomtest(hits, draws).proportion_ci()
    return float(low), float(high)


def _share(hits: int, draws: int) -> str:
    return "{} [{:.0%}, {:.0%}]".format(hits, *_interval(hits, draws))


def _of_draws(hits: int, draws: int) -> str:
    return "{} of {} (95% interval {:.0%} to {:.0%})".format(
        hits, count(draws, "draw"), *_interval(hits, draws)
    )
