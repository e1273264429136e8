"""What the ledger forbids a candidate, checked before any trial."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from aetherjudge.core import registry
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.judge.ledger.events import Closed, EngineId
from aetherjudge.judge.ledger.kinds import is_champion
from aetherjudge.judge.ledger.ledger import Ledger
from aetherjudge.study.champions import check_champion
from aetherjudge.study.kind import History, Registration
from aetherjudge.study.paired.plan import PairedPlan


def consult(plan: PairedPlan, workspace: Path, history: History) -> list[str]:
    """Raises InputError if the ledger forbids the slice, and else returns warnings.

    Until a slice has chosen its cell, each must be fit to win.
    """
    registration, ledger = history.registration, history.ledger
    for key in (cell.key for cell in plan.whole_cells if cell.key):
        if key in registry.engines or ":" in key:
            raise InputError(f"key: {key} already names an engine; choose a new one, or remove `key`")
    _check_frozen(plan, registration, ledger)
    if history.choice or not plan.chooses:
        _check_candidate(plan, history)
        warnings = warnings_of(plan, history)
    else:
        warnings = _consult_for_each(plan, history)
    if _against_champion(plan, history) and not history.is_closed:
        check_champion(workspace, ledger, plan.surface, plan.game)
    return warnings


def warnings_of(plan: PairedPlan, history: History) -> list[str]:
    """What in the ledger limits the verdict that the reference cell can get."""
    warnings = _thawed(history.registration.subjects[0], history.ledger)
    if why := history.why_spent():
        warnings.append(
            f"The independent corpus can reject this candidate but not promote it: {why}. "
            "Make a new held-out corpus with `aetherjudge corpus generate ID --held-out`."
        )
    if "independent" in history.registration.corpora and not _against_champion(plan, history):
        warnings.append(
            f"The baseline is not the champion on the {plan.surface}, so an OK would promote nobody."
        )
    return warnings + history.on_replays(plan.criteria.rule)


def _consult_for_each(plan: PairedPlan, history: History) -> list[str]:
    concerned = defaultdict(list)
    for cell in history.registration.contenders:
        won = history.led_by(cell)
        try:
            _check_candidate(plan, won)
        except InputError as error:
            raise InputError(f"cell {cell}: {error}") from error
        for warning in warnings_of(plan, won):
            concerned[warning].append(cell)
    return [
        warning if len(cells) == len(plan.cells) else f"Should cell {' or '.join(cells)} win: {warning}"
        for warning, cells in concerned.items()
    ]


def _check_candidate(plan: PairedPlan, history: History) -> None:
    registration, ledger = history.registration, history.ledger
    candidate = registration.subjects[0]
    if candidate.key in (cell.key for cell in plan.whole_cells):
        _check_new_key(candidate, ledger)
    _check_variant(plan, registration, ledger)
    _check_burn(plan, candidate, ledger)
    _check_freezes(plan, registration)


def _against_champion(plan: PairedPlan, history: History) -> bool:
    baseline, declared = history.registration.baseline, history.registration.champion
    return bool(baseline and is_champion(history.ledger, baseline, plan.surface, plan.game, declared))


def _thawed(variant: EngineId, ledger: Ledger) -> list[str]:
    """Warn where a variant with its own key departs from a flag frozen on its engine's key."""
    if variant.key == variant.engine:
        return []
    return [
        f"{variant.key} sets {flag.flag} to {value}, which slice {flag.slice} froze at {flag.value} for "
        f"{flag.key}."
        for flag in ledger.frozen()
        if flag.key == variant.engine and (value := variant.spec.settings().get(flag.flag)) != flag.value
    ]


def _check_new_key(engine: EngineId, ledger: Ledger) -> None:
    for closed in ledger.events(Closed):
        if closed.candidate and closed.candidate.key == engine.key and closed.candidate.spec != engine.spec:
            raise InputError(
                f"key: slice {closed.slice} gave {engine.key} to another configuration; choose a new one"
            )


def _check_frozen(plan: PairedPlan, registration: Registration[Any], ledger: Ledger) -> None:
    for flag in ledger.frozen():
        for engine in filter(None, (*registration.subjects, registration.baseline)):
            if flag.key != engine.key or flag.surface not in ("both", plan.surface):
                continue
            if (value := engine.spec.settings().get(flag.flag)) != flag.value:
                remedy = f'give the variant a key of its own, as in key = "{flag.key}-{flag.flag}"'
                raise InputError(
                    f"slice {flag.slice} froze {flag.key}'s {flag.flag} at {flag.value}, and here it is "
                    f"{value}; "
                    f"{'bench against it as frozen' if engine is registration.baseline else remedy}"
                )


def _check_variant(plan: PairedPlan, registration: Registration[Any], ledger: Ledger) -> None:
    reference, champion = registration.subjects[0], ledger.champion(plan.surface, plan.game)
    in_use = ledger.standing(reference.key, plan.surface, plan.game) in ("production", "baseline")
    judged = [reference] if plan.chooses else registration.subjects
    varied = any(each.parameters for each in judged if each.key == reference.key)
    if in_use and varied and not (champion and champion.spec == reference.spec):
        raise InputError(
            f"candidate: {reference.key} is in use, so a variant of it needs a key of its own; "
            f'add one, as in key = "{reference.key}-v2"'
        )


def _check_burn(plan: PairedPlan, engine: EngineId, ledger: Ledger) -> None:
    burn = ledger.burned(engine, plan.game)
    if burn is None or burn.slice in (*plan.follows, plan.repeats):
        return
    what = "this key" if burn.subject.key == engine.key else f"this very configuration, as {burn.subject.key}"
    raise InputError(
        f"candidate: slice {burn.slice} rejected {what}, so it can never be promoted. "
        f'Try a changed engine under a new key, as in key = "{engine.key.rpartition(":")[2]}-v2"; '
        f'or, to study this one further, add follows = ["{burn.slice}"]'
    )


def _check_freezes(plan: PairedPlan, registration: Registration[Any]) -> None:
    """Refuse to freeze a flag at any value but the one that its key has by default."""
    engines = {each.key: each for each in filter(None, (registration.baseline, registration.subjects[0]))}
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
