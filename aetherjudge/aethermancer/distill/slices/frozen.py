"""The reports of an export and of its labels."""

from aetherjudge.aethermancer.distill.slices.record import CANDIDATES_FILE, LABELS_FILE, Export, Labels
from aetherjudge.report import banners
from aetherjudge.report.markup import Html, prose, share, stack, table
from aetherjudge.report.page import Sections
from aetherjudge.study.kind import Result

MODEL_LABELLED = (
    "The labels are the oracle's, so they are model-labelled: the beam finishes the fight after each "
    "candidate, in the exact world. Matching the oracle is not the same as playing well."
)
_CONFIDENCE = {
    "high": "Outcome, or allies alive",
    "medium": "Enemies alive, their HP, or rounds",
    "low": "The final score alone",
    "none": "Nothing: all end alike",
}


def source(record: Export | Labels) -> str:
    return f"The corpus is {record.corpus.provenance}, and the rules are partly assumed."


def export_sections(result: Result[Export]) -> Sections:
    record = result.details
    sizes = [
        (size, rows, share(rows, record.corpus.rows)) for size, rows in record.rows_by_candidates.items()
    ]
    return Sections(
        closing={
            "Candidates in a row": table(("Candidates", "Rows", "Share"), sizes),
            "Hashes": _hashes({CANDIDATES_FILE: record.trials_digest} | record.fingerprints),
        },
    )


def labels_sections(result: Result[Labels]) -> Sections:
    record = result.details
    rows = record.corpus.rows
    tops = [(top, number, share(number, rows)) for top, number in record.rows_by_top.items()]
    levels = [
        (level, step, number := record.rows_by_confidence.get(level, 0), share(number, rows))
        for level, step in _CONFIDENCE.items()
    ]
    ties = (
        f"Candidate 0 is the beam's own. In {record.shared_bests:,} rows several candidates share the best "
        "ending, and the first of them is named."
    )
    return Sections(
        closing={
            "The oracle's choice": stack(table(("Candidate", "Rows", "Share"), tops), prose(ties)),
            "Confidence": table(
                ("Confidence", "What parts the best ending from the next", "Rows", "Share"), levels, labels=2
            ),
            "Hashes": _hashes({LABELS_FILE: record.trials_digest} | record.fingerprints),
        },
        gate_banner=banners.LABELS,
    )


def _hashes(hashes: dict[str, str]) -> Html:
    return table(("Of", "SHA-256"), hashes.items(), labels=2)
