"""The parts of a calibration study's report that no notebook may leave out."""

from aetherjudge.judge.verdict import Judgement
from aetherjudge.report import banners
from aetherjudge.report.calibration import tables
from aetherjudge.report.calibration.results import RULES, Record
from aetherjudge.report.markup import Html, digest_table, prose, stack, table
from aetherjudge.report.page import Findings
from aetherjudge.report.wording import percent

_METHOD = (
    "Each simulated study draws its corpora and pairs from the model below, so its truth is known. The "
    "cluster test and the ladder that judge it are those that judge every slice. Brackets hold 95% intervals."
)


def findings(record: Record, judgement: Judgement | None) -> Findings:
    caveats = [
        _on_skew(record),
        _on_replays(record),
        "The rates are simulated, from an assumed model. Power above all depends on that model: for a real "
        "candidate, run a draft and then “aetherjudge power”. Only the A/A bench played a game.",
    ]
    setup = stack(prose(_METHOD), table(("Simulated", "Assumption"), record.assumptions.items(), labels=2))
    closing = {"The A/A bench": tables.self_bench(record.bench), "Provenance": _provenance(record)}
    return Findings(judgement, caveats, setup, closing, prose(_on_power(record)), banners.CALIBRATION)


def headlines(record: Record) -> tuple[str, ...]:
    lines = (
        f"{case.name}: "
        + "; ".join(
            f"{rule} OK {case.rate(rule, 'OK').value:.1%}, REJECT {case.rate(rule, 'REJECT').value:.1%}"
            for rule in RULES
        )
        + f"; sign test {case.sign_test / case.studies:.1%}"
        for case in record.cases
    )
    return (record.provenance, *lines)


def _on_power(record: Record) -> str:
    gains = record.of("gain")
    case = gains[len(gains) // 2]
    fates = (
        f"the {rule} rule gives OK in {percent(case.rate(rule, 'OK'))} of simulated studies and REJECT in "
        f"{percent(case.rate(rule, 'REJECT'))}"
        for rule in RULES
    )
    return f"For an engine that truly {case.name.lower()}, {'; '.join(fates)}."


def _on_skew(record: Record) -> str:
    rates = ((case.rate(rule, "OK"), rule) for case in record.of("skewed") for rule in RULES)
    worst, rule = max(rates, key=lambda each: each[0].value)
    return (
        "The ladder is not held to alpha where rare large losses balance many small wins, because a corpus "
        f"can miss the losses. Under that skewed null, a false OK came in up to {percent(worst)} of "
        f"simulated studies ({rule} rule), against an alpha of {record.alpha * 100:g}%. "
        "No clause covers this."
    )


def _on_replays(record: Record) -> str:
    cases = {case.halving: case for case in record.of("replays")}
    halved, hidden = (percent(cases[halving].rate("standard", "OK")) for halving in (True, False))
    return (
        "Alpha holds for one replay. Halving it at each further one bounds the total at twice alpha, not at "
        f"alpha: {len(cases[True].promoted_at['standard'])} replays gave a false OK in {halved} of simulated "
        f"studies under the standard rule, and in {hidden} without the halving."
    )


def _provenance(record: Record) -> Html:
    digests = {"results": record.trials_digest, **record.fingerprints}
    return stack(prose(f"The simulation's seed is {record.seed}."), digest_table(digests))
