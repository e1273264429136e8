"""The parts of a fidelity study's report that no notebook may leave out."""

from aetherjudge.aethermancer.fidelity.slice import effect
from aetherjudge.aethermancer.fidelity.slice.published import Published
from aetherjudge.aethermancer.fidelity.slice.record import FidelityRecord
from aetherjudge.report import banners
from aetherjudge.report.markup import Html, count, digest_table, prose, stack, table
from aetherjudge.report.page import Sections
from aetherjudge.study.kind import Result

_HOW_TO_MEASURE = Html(
    "<p>It is unmeasured, and a player can measure it. Record rounds of real play as a capture, one state, "
    "moves and next state to a line, as docs/fidelity.md describes. Then run "
    "<code>aetherjudge crosscheck CAPTURE.jsonl</code>. For a report like this one, name the file as "
    "<code>capture</code> in a slice of the kind <code>fidelity</code>.</p>"
)


Details = tuple[FidelityRecord, Published | None]


def sections(result: Result[Details]) -> Sections:
    (record, published), closing = result.details, {}
    if record.bench:
        closing["The bench, before and after"] = effect.section(record.bench, published)
    if record.first.provenance != "live":
        closing["Fidelity to the real game"] = _HOW_TO_MEASURE
    closing["Provenance"] = _provenance(record)
    summary = effect.change(record.bench) if record.bench else ""
    return Sections(closing, _setup(record), summary, gate_banner=banners.FIDELITY)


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
    return (record.provenance, *lines, *([effect.change(record.bench)] if record.bench else []))


def _setup(record: FidelityRecord) -> Html:
    tables = f", with the tables in {record.content}" if record.content else ""
    rows = [
        ("Capture", f"{record.first.provenance}: {count(record.first.frames, 'frame')}, in {record.capture}"),
        ("Rules", f"“{record.rules}”, partly assumed{tables}"),
        *([("The fix", record.fix_label)] if record.fix else []),
    ]
    method = (
        "A frame is a state, the player's moves, and the next state. The cross-check replays it, and calls "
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
