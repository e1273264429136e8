"""A fidelity study's part of the report: the setup, the caveats, and what the fix did to the bench."""

from collections.abc import Callable

from aetherjudge.aethermancer.fidelity.slice.plan import PublishedFix, PublishedStage
from aetherjudge.aethermancer.fidelity.slice.record import FidelityRecord, FixEffect
from aetherjudge.bench.results import Summary
from aetherjudge.report import banners
from aetherjudge.report.markup import (
    NOT_APPLICABLE,
    PARTS,
    Html,
    caveat,
    count,
    digest_table,
    prose,
    signed,
    stack,
    table,
)
from aetherjudge.report.page import Sections
from aetherjudge.report.wording import cluster_p, cost_unit, defeats, estimate, ratio, tally
from aetherjudge.study.kind import Result

_HOW_TO_MEASURE = prose(
    PARTS.with_code(
        "It is unmeasured, and a player can measure it. Record rounds of real play as a capture, one state, "
        "moves and next state to a line, as docs/fidelity.md describes. Then run "
        "`aetherjudge crosscheck CAPTURE.jsonl`. For a report like this one, name the file as "
        "`capture` in a slice of the kind `fidelity`."
    )
)


Details = tuple[FidelityRecord, PublishedFix | None]


def sections(result: Result[Details]) -> Sections:
    (record, published), closing = result.details, {}
    if record.bench:
        closing["The bench, before and after"] = _bench_section(record.bench, published)
    if record.first.provenance != "live":
        closing["Fidelity to the real game"] = _HOW_TO_MEASURE
    closing["Provenance"] = _provenance(record)
    summary = _bench_change(record.bench) if record.bench else ""
    return Sections(closing, _setup(record), summary, gate_banner=banners.FIDELITY)


def finding(record: FidelityRecord) -> str:
    first, last, check = record.first, record.last, record.blaming
    when = (
        "With a wrong rule planted, the"
        if record.generated
        else "Before the fix, the"
        if record.fix
        else "The"
    )
    told = [
        f"{when} simulator fails to reproduce {len(first.drifts):,} of "
        f"{count(first.judged, 'judged frame')} of a {first.provenance} capture."
        if first.drifts
        else f"{when} simulator reproduces every frame of a {first.provenance} capture that could be judged: "
        f"{first.judged:,} of {first.frames:,}."
    ]
    if len(record.checks) > 1:
        told.append(f"With the fix, the simulator fails in {len(last.drifts) or 'none'} of {last.judged:,}.")
    if check.drifts:
        likeliest = check.drifting[0]
        blame = (
            f"The cross-check, unaided, puts {likeliest.drifts:,} of those down to “{likeliest.mechanic}”."
        )
        told.insert(1 if check is first else 2, blame)
    return " ".join(told)


def caveats(record: FidelityRecord) -> list[str]:
    source = (
        "A capture speaks only for the frames that were judged, and the mechanics that they used."
        if record.first.provenance == "live"
        else "The capture is a stand-in, not the game. Fidelity to the real game is unmeasured."
    )
    planted = (
        "The fault was planted, and the fixed simulator played the capture. So this tests whether the "
        "cross-check finds a wrong rule and stays silent on the right one, not which rule the game has."
    )
    return [source, planted] if record.generated else [source]


def headlines(record: FidelityRecord) -> tuple[str, ...]:
    lines = [
        f"{stage.capitalize()}: "
        + (
            ", ".join(f"{each.mechanic} ({each.severity}, {each.drifts})" for each in check.drifting)
            or "no drift"
        )
        for stage, check in record.checks.items()
    ]
    return (record.provenance, *lines, *([_bench_change(record.bench)] if record.bench else []))


def _setup(record: FidelityRecord) -> Html:
    tables = f", with the tables in {record.content}" if record.content else ""
    rows = [
        ("Capture", f"{record.first.provenance}: {count(record.first.frames, 'frame')}, in {record.capture}"),
        ("Rules", f"“{record.rules}”, partly assumed{tables}"),
        *([("The fix", record.fix_label)] if record.fix else []),
    ]
    method = (
        "A frame is a state, the player's moves, and the next state. The cross-check plays it, and calls "
        "it a drift only if no legal roll gives that next state. It gets the capture and a simulator, and is "
        "not told which rule is in doubt."
    )
    return stack(prose(method), table((), rows, labels=2))


def _provenance(record: FidelityRecord) -> Html:
    digests = {"Capture": record.first.capture_digest, "Content": record.last.fingerprints["content"]}
    digests |= {f"Rules, {stage}": check.fingerprints["rules"] for stage, check in record.checks.items()}
    if record.bench:
        digests["Corpus"] = record.bench.corpus.content_hash
        digests |= {
            f"Trials, {stage}": each.trials_digest or "" for stage, each in record.bench.results.items()
        }
    return digest_table(digests)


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


def _bench_change(effect: FixEffect) -> str:
    before, after = effect.results["before"], effect.results["after"]
    return (
        f"In a bench of {effect.candidate} against {effect.baseline} on the corpus “{effect.corpus.id}”, the "
        f"fix changed a move in {effect.pairs_with_other_moves or 'none'} of "
        f"{count(after.pairs.finished, 'pair')}, "
        f"and an outcome in {effect.pairs_with_other_outcome or 'none'}. "
        f"The cost per decision goes from {ratio(before.cost.interval)} to {ratio(after.cost.interval)}, "
        f"the STRICT wins–losses–ties from {tally(before.strict)} to {tally(after.strict)}, and the "
        f"candidate's defeats less the baseline's from {signed(before.defeats_delta)} to "
        f"{signed(after.defeats_delta)}."
    )


def _bench_section(effect: FixEffect, published: PublishedFix | None) -> Html:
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
