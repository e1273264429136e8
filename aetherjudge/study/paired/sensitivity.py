"""Whether a result survives other rules: for a sweep whose cells have rules of their own."""

from collections import Counter

from aetherjudge.judge.verdict import with_tags
from aetherjudge.report.markup import NOT_APPLICABLE, Html, count, folded, listed, prose, stack, table
from aetherjudge.report.wording import defeats, gain_in, tally
from aetherjudge.study.paired.record import Results


def unchanged(results: Results) -> list[str]:
    """The cells in which every move and ending is the reference cell's."""
    record = results.record
    played = {
        name: [each.trials_digest for each in results.of_cell(name)][: len(record.corpora)]
        for name in record.cells
    }
    return [name for name in played if name != record.reference and played[name] == played[record.reference]]


def survival(results: Results) -> str:
    """In plain words, where the reference cell's verdict holds."""
    record, idle = results.record, unchanged(results)
    verdicts = {name: each.verdict for name, each in record.cell_verdicts.items()}
    own = verdicts.pop(record.reference)
    tested = {name: verdict for name, verdict in verdicts.items() if name not in idle}
    others = Counter(verdict for verdict in tested.values() if verdict != own)
    if own not in ("OK", "SERIOUS_SIGNAL"):
        sentences = ["The reference does not pass, so there is no pass to survive."]
    elif not tested:
        sentences = ["The result was not put to the test."]
    else:
        sentences = [
            "The result does not survive every change of rules." if others else "The result survives."
        ]
    instead = "".join(f"; {verdict} in {number}" for verdict, number in others.most_common())
    gains = [results.deciding(name).clusters.mean_difference for name in tested]
    ahead = sum(bool(each and (each.low or 0) > 0) for each in gains)
    sentences.append(
        f"Judging each alone, the ladder says {own} under “{record.reference}”, and the same in "
        f"{len(tested) - others.total()} of the {count(len(tested), 'variant')} that changed play{instead}. "
        f"In {ahead} of them, the interval of the {gain_in(record.measure)} lies wholly over 0."
    )
    if idle:
        sentences.append(f"No trial changed under {', '.join(idle)}: untested here, not shown harmless.")
    return " ".join(sentences)


def variants_table(results: Results) -> Html:
    """What the ladder says of each variant alone. The figure `forest` has the gains and costs."""
    record, idle, rows = results.record, unchanged(results), []
    for name in record.cells:
        bench, alone = results.deciding(name), record.cell_verdicts.get(name)
        mark = " ★" if name == record.reference else " (changed no trial)" if name in idle else ""
        ladder = with_tags(alone.verdict, alone.tags) if alone else NOT_APPLICABLE
        rows.append((name + mark, ladder, tally(bench.strict), defeats(bench), record.cluster_p(bench)))
    header = ("Variant", "Verdict, judged alone", "STRICT", "Defeats", "Cluster p")
    key = (
        "★ marks the reference. STRICT is wins–losses–ties, and defeats are the baseline's → the candidate's."
    )
    grounds = [f"{name}: {' '.join(each.reasons)}" for name, each in record.cell_verdicts.items()]
    reasons = folded("The reasons for each verdict", listed(grounds)) if grounds else Html()
    return stack(table(header, rows, labels=2), prose(key), reasons)
