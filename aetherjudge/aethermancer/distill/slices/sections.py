"""The reports of the slices that train students."""

from aetherjudge.aethermancer.distill.features import FEATURES, SCHEMA
from aetherjudge.aethermancer.distill.slices.record import (
    Curve,
    Published,
    Students,
    Trained,
    adjusted,
    points,
)
from aetherjudge.aethermancer.distill.student import FORMULATIONS
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report import banners
from aetherjudge.report.markup import NOT_APPLICABLE, Html, count, prose, stack, table
from aetherjudge.report.page import Sections
from aetherjudge.report.wording import percent
from aetherjudge.stats.exact import format_p
from aetherjudge.study.kind import Result

OUR_CHOICE = (
    f"The study lists neither its formulations nor the features of {SCHEMA}. These {len(FORMULATIONS)} "
    f"formulations and {len(FEATURES)} features are our choice."
)


def students_sections(result: Result[Students]) -> Sections:
    record, judgement = result.details, result.judgement
    learnt = (
        f"Each student learns from {count(record.training_rows, 'row')} of "
        f"{count(record.training_combats, 'combat')} of the design corpus. Its other combats are held out."
    )
    closing = {"Actor ids out of vocabulary": _vocabulary(record)}
    if record.published:
        closing["Beside the published figures"] = _beside(record, record.published, judgement)
    return _sections(record, learnt, closing)


def curve_sections(result: Result[Curve]) -> Sections:
    record = result.details
    times = record.training_rows / record.exams["design"].source.rows
    learnt = (
        f"The largest students learn from {count(record.training_rows, 'synthetic row')} of "
        f"{count(record.training_combats, 'combat')}, {times:.0f} times the design corpus, and see no actor "
        "id. None of those combats is in a corpus that they are marked on: all were compared by content, "
        f"which dropped {record.dropped}. Labels already in .cache/distill/ are reused, and the foot of "
        "this page says how many were."
    )
    closing = {"Growth": _growth(record), "Each recipe alone": _recipes(record)}
    return _sections(record, learnt, closing)


def _sections(record: Trained, learnt: str, more: dict[str, Html]) -> Sections:
    sources = " and on ".join(str(exam.source) for exam in record.exams.values())
    marking = (
        "A pick is right if no candidate of its row ends better on the whole chain, so every candidate that "
        "ties for the best is right. Brackets hold 95% intervals by combat."
    )
    return Sections(
        setup=prose(learnt, f"They are marked on {sources}. The rules are partly assumed.", marking),
        closing={f"Top-1 accuracy: {role}": _cells(record, role) for role in record.exams} | more,
        gate_banner=banners.STUDENTS,
    )


def _cells(record: Trained, role: str) -> Html:
    exam, p_values = record.exams[role], adjusted(cell.marks[role] for cell in record.cells)
    rows = [
        ("The beam's own", "", percent(exam.beam.accuracy), "", "", f"{exam.beam.strict_accuracy:.1%}"),
        *(
            (
                cell.name,
                f"{cell.marks['training'].accuracy.value:.1%}",
                percent(cell.marks[role].accuracy),
                points(cell.marks[role].gain),
                format_p(p),
                f"{cell.marks[role].strict_accuracy:.1%}",
            )
            for cell, p in zip(record.cells, p_values, strict=True)
        ),
    ]
    header = ("Cell", "In training", "Accuracy", "Points over the beam", "Adjusted p", "STRICT")
    note = (
        f"A random candidate would be right in {exam.chance:.1%} of these rows. STRICT also accepts a "
        "candidate that is behind on the final score alone."
    )
    return stack(table(header, rows), prose(note))


def _vocabulary(record: Students) -> Html:
    rows = []
    for role, exam in record.exams.items():
        moves = [(2 * cell.actor_id - 1) * cell.marks[role].accuracy.value for cell in record.cells]
        unseen, effect = exam.unseen, f"{200 * sum(moves) / len(moves):+.1f}".replace("-", "−")
        ids = f"{unseen.ids} of {unseen.of_ids}, {unseen.ids / unseen.of_ids:.1%}"
        rows.append((role, ids, percent(unseen.candidates), effect))
    header = (
        "Marked on",
        "Ids not seen in training",
        "Candidates with such an id",
        "Mean points from the id",
    )
    return stack(
        table(header, rows), prose("An actor id is the form of the first monster to move in a plan.")
    )


def _beside(record: Students, published: Published, judgement: Judgement | None) -> Html:
    rows = []
    for role, student, beam in (
        ("design", published.design, published.design_beam),
        ("independent", published.independent, published.independent_beam),
    ):
        if exam := record.exams.get(role):
            rows.append((f"Student, {role}", percent(record.chosen.marks[role].accuracy), f"{student:.1%}"))
            rows.append((f"Beam, {role}", percent(exam.beam.accuracy), f"{beam:.1%}"))
    if exam := record.exams.get("independent"):
        ours = exam.unseen.ids / exam.unseen.of_ids
        rows.append(("Ids out of vocabulary", f"{ours:.1%}", f"{published.out_of_vocabulary:.1%}"))
    rows.append(("Finding", judgement.tags[0] if judgement else NOT_APPLICABLE, published.verdict))
    note = (
        f"Each student is the best on its design corpus; ours is {record.chosen.name}. The published figures "
        "rest on other data, other features and another simulator."
    )
    return stack(table(("Figure", "Ours", "Published"), rows), prose(note))


def _growth(record: Curve) -> Html:
    role, p_values = list(record.exams)[-1], adjusted(record.growth.values())
    rows = [
        (
            name,
            *(f"{point.cells[at].marks[role].accuracy.value:.1%}" for point in record.points),
            points(growth.gain),
            format_p(p_values[at]),
        )
        for at, (name, growth) in enumerate(record.growth.items())
    ]
    header = (
        "Training rows",
        *(f"{point.rows:,}" for point in record.points),
        "Last less first",
        "Adjusted p",
    )
    note = (
        f"Accuracy on the {role} corpus. Each size is one draw of whole combats, and holds the smaller ones; "
        "the intervals leave out the luck of that draw."
    )
    return stack(table(header, rows), prose(note))


def _recipes(record: Curve) -> Html:
    rows = [
        (
            seed,
            f"{each.combats:,}",
            f"{each.rows:,}",
            *(points(each.cells[0].marks[r].gain) for r in record.exams),
        )
        for seed, each in record.recipes.items()
    ]
    note = (
        f"Points over the beam for {record.reference}, trained on one recipe's rows. It shows whether the "
        "kind of combat matters more than their number. No verdict reads it."
    )
    return stack(table(("Recipe", "Combats", "Rows", *map(str.capitalize, record.exams)), rows), prose(note))
