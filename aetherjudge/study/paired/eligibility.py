"""What the ledger forbids a candidate, checked before any trial."""

from aetherjudge.engines.catalogue import ENGINES
from aetherjudge.engines.installed import offers
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.errors import InputError, unknown
from aetherjudge.ledger.events import Closed, Subject
from aetherjudge.ledger.standing import Standing
from aetherjudge.study.docket import Docket
from aetherjudge.study.paired.plan import PairedPlan


def check_eligible(plan: PairedPlan, docket: Docket, standing: Standing) -> None:
    if plan.key is not None:
        _check_new_key(docket.subjects[0], standing)
    _check_frozen(plan, docket, standing)
    _check_variant(plan, docket, standing)
    _check_burn(plan, docket.subjects[0], standing)
    _check_freezes(plan, docket)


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
    if subject.key in ENGINES or subject.key in offers() or ":" in subject.key:
        raise InputError(f"key: {subject.key} already names an engine; choose a new one, or remove `key`")
    for closed in standing.events(Closed):
        if closed.candidate and closed.candidate.key == subject.key and closed.candidate.spec != subject.spec:
            raise InputError(
                f"key: slice {closed.slice} gave {subject.key} to another configuration; choose a new one"
            )


def _check_frozen(plan: PairedPlan, docket: Docket, standing: Standing) -> None:
    for flag in standing.frozen():
        for subject in filter(None, (*docket.subjects, docket.baseline)):
            if flag.key != subject.key or flag.surface not in ("both", plan.surface):
                continue
            if (value := subject.spec.settings().get(flag.flag)) != flag.value:
                remedy = f'give the variant a key of its own, as in key = "{flag.key}-{flag.flag}"'
                raise InputError(
                    f"slice {flag.slice} froze {flag.key}'s {flag.flag} at {flag.value}, and here it is "
                    f"{value}; "
                    f"{'bench against it as frozen' if subject is docket.baseline else remedy}"
                )


def _check_variant(plan: PairedPlan, docket: Docket, standing: Standing) -> None:
    reference, champion = docket.subjects[0], standing.champion(plan.surface, plan.game)
    in_use = standing.kind(reference.key, plan.surface, plan.game) in ("production", "baseline")
    varied = any(each.parameters for each in docket.subjects)
    if in_use and varied and not (champion and champion.spec == reference.spec):
        raise InputError(
            f"candidate: {reference.key} is in use, so a variant of it needs a key of its own; "
            f'add one, as in key = "{reference.key}-v2"'
        )


def _check_burn(plan: PairedPlan, subject: Subject, standing: Standing) -> None:
    burn = standing.burned(subject, plan.game)
    if burn is None or burn.slice in (*plan.follows, plan.repeats):
        return
    what = (
        "this key" if burn.subject.key == subject.key else f"this very configuration, as {burn.subject.key}"
    )
    raise InputError(
        f"candidate: slice {burn.slice} rejected {what}, so it can never be promoted. "
        f'Try a changed engine under a new key, as in key = "{subject.key.rpartition(":")[2]}-v2"; '
        f'or, to study this one further, add follows = ["{burn.slice}"]'
    )


def _check_freezes(plan: PairedPlan, docket: Docket) -> None:
    """A flag can be frozen only at what its key means when it is named alone."""
    engines = {each.key: each for each in filter(None, (docket.baseline, docket.subjects[0]))}
    for wanted in plan.freezes:
        if (owner := engines.get(wanted.key)) is None:
            raise InputError(f"freezes: {unknown('engine of this slice', wanted.key, engines)}")
        own = (EngineSpec(owner.engine) if owner.key == owner.engine else owner.spec).settings()
        if wanted.flag not in own:
            raise InputError(f"freezes: {unknown('flag', wanted.flag, own)}")
        if own[wanted.flag] != wanted.value:
            raise InputError(
                f"freezes: {wanted.key}'s own {wanted.flag} is {own[wanted.flag]}; "
                "freeze that value, or give the variant a key"
            )
