"""What the ledger forbids a candidate, checked before any trial."""

from aetherjudge.engines.registry import ENGINES
from aetherjudge.errors import InputError
from aetherjudge.ledger.events import Closed, Subject
from aetherjudge.ledger.standing import Standing, first_kind
from aetherjudge.study.docket import Docket
from aetherjudge.study.paired.plan import PairedPlan


def check_eligible(plan: PairedPlan, docket: Docket, standing: Standing) -> None:
    reference, game = docket.subjects[0], plan.game
    if plan.key is not None:
        _check_new_key(reference, standing)
    for role, subject in [*(("candidate", each) for each in docket.subjects), ("baseline", docket.baseline)]:
        for flag in standing.frozen():
            if (
                subject
                and flag.key == subject.key
                and (value := subject.spec.settings().get(flag.flag)) != flag.value
            ):
                remedy = f'give the variant a key of its own, as in key = "{flag.key}-{flag.flag}"'
                raise InputError(
                    f"{role}: slice {flag.slice} froze {flag.key}'s {flag.flag} at {flag.value}, and here "
                    f"it is {value}; "
                    f"{remedy if role == 'candidate' else 'bench against the engine as frozen'}"
                )
    varied = any(each.parameters for each in docket.subjects)
    if varied and (
        first_kind(reference.key) == "baseline"
        or standing.kind(reference.key, plan.surface, game) == "production"
    ):
        champion = standing.champion(plan.surface, game)
        if not (champion and champion.fingerprint == reference.fingerprint):
            raise InputError(
                f"candidate: {reference.key} is in use, so a variant of it needs a key of its own; "
                f'add one, as in key = "{reference.key}-v2"'
            )
    if (burn := standing.burned(reference, game)) and burn.slice not in (*plan.follows, plan.repeats):
        what = (
            "this key"
            if burn.subject.key == reference.key
            else f"this very configuration, as {burn.subject.key}"
        )
        raise InputError(
            f"candidate: slice {burn.slice} rejected {what}, so it can never be promoted. Try a changed "
            "engine under a "
            f'new key, as in key = "{reference.key}-v2"; or, to study this one further, add follows = '
            f'["{burn.slice}"]'
        )
    for wanted in plan.freezes:
        owner = next((each for each in (reference, docket.baseline) if each and each.key == wanted.key), None)
        if owner is None or owner.spec.settings().get(wanted.flag, ...) != wanted.value:
            raise InputError(
                f"freezes: no engine of this slice runs as {wanted.key} with {wanted.flag} = "
                f"{wanted.value}; correct it"
            )


def thawed(subject: Subject, standing: Standing) -> list[str]:
    """How a variant with a key of its own departs from the flags frozen on its engine's key."""
    if subject.key == subject.engine:
        return []
    return [
        f"{subject.key} sets {flag.flag} to {value}, which slice {flag.slice} froze at {flag.value} for "
        f"{flag.key}."
        for flag in standing.frozen()
        if flag.key == subject.engine and (value := subject.spec.settings().get(flag.flag)) != flag.value
    ]


def _check_new_key(subject: Subject, standing: Standing) -> None:
    if subject.key in ENGINES or ":" in subject.key:
        raise InputError(f"key: {subject.key} already names an engine; choose a new one, or remove `key`")
    for closed in standing.events(Closed):
        if closed.candidate and closed.candidate.key == subject.key and closed.candidate.spec != subject.spec:
            raise InputError(
                f"key: slice {closed.slice} gave {subject.key} to another configuration; choose a new one"
            )
