"""Writing slice files: a new one, a repeat of a closed one, and a correction."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from aetherjudge.bench.plan import BenchPlan
from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.games import GameSpec
from aetherjudge.core.workspace import import_from
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.files import read_text, write_together
from aetherjudge.io.settings import loosely, toml_text
from aetherjudge.judge.ledger.chain import writing
from aetherjudge.judge.ledger.events import Closed, Superseded
from aetherjudge.judge.ledger.kinds import after_correction
from aetherjudge.judge.ledger.ledger import Ledger, read_ledger
from aetherjudge.report.folder import REPORT_FILE, report_folder
from aetherjudge.report.page import with_correction
from aetherjudge.study.calibration.assumptions import Assumptions
from aetherjudge.study.champions import check_champion
from aetherjudge.study.corpus_choice import CorpusChoice, choose_corpora, usual_design
from aetherjudge.study.index import write_index
from aetherjudge.study.league.entrants import unfit_for
from aetherjudge.study.measure_choice import DEFEATS, choose_measure
from aetherjudge.study.registration import plan_changes
from aetherjudge.study.slices import PLACEHOLDER, read_slice, slice_ids
from aetherjudge.study.staging import amend

_NOTES = "## Hypothesis\n\n{}\n"


class Entrant(NamedTuple):
    """An engine, as a slice file names it."""

    engine: str
    parameters: Mapping[str, Any]
    label: str | None = None
    """Its name in the title, if that is not its key."""


def scaffold(
    workspace: Path,
    slice_id: str,
    candidate: Entrant,
    baseline: Entrant | None,
    *,
    key: str | None,
    game: GameSpec,
    design: Corpus | None,
    match: bool,
    saves: float | None,
) -> tuple[Path, CorpusChoice, str]:
    """Write a slice, by default against the bench's champion. Returns its file, corpora and measure.

    To give `saves`, the share of defeats that the held-out corpus is sized for, is to ask about defeats.
    """
    ledger = read_ledger(workspace)
    path = _new_path(workspace, ledger, slice_id)
    baseline = baseline or _champion(workspace, ledger, game)
    import_from(workspace, candidate.engine, baseline.engine)
    specs = [ledger.spec(each.engine, each.parameters) for each in (baseline, candidate)]
    for spec in specs:
        spec.settings()
    is_default = game.name == DEFAULT_GAME
    if design and design.manifest.held_out:
        raise InputError(f"corpus {design.id}: is held out, and a draft would spend it; name another")
    design = design or usual_design(workspace, game)
    if match or not is_default:
        measure = BenchPlan(specs[0], specs[1], game, match=match).measures(game.load()).default
    else:
        measure = DEFEATS if saves else choose_measure(specs[0], game, design)
    if not is_default and (unfit := unfit_for(game) & {each.key for each in specs}):
        raise InputError(f"engine {min(unfit)}: cannot play the episodes of {game.name}; name a policy")
    gain = Assumptions(saves or Assumptions.saves) if is_default and measure == DEFEATS else None
    corpora = choose_corpora(workspace, ledger, slice_id, game, design, gain)
    if key is None and candidate.parameters:
        key = f"{candidate.label or candidate.engine.rpartition(':')[2]}-{slice_id}"
    name, opponent = key or candidate.engine, baseline.label or baseline.engine
    plan: dict[str, Any] = {
        "title": f"{name} against {opponent}",
        "question": f"Is {name} better than {opponent}, and can we afford it?",
        "notebooks": ["bench", "replay"],
        **({} if is_default else {"game": game.name}),
        **game.options,
        **({"match": True} if match else {}),
        "baseline": baseline.engine,
        **({"baseline_parameters": dict(baseline.parameters)} if baseline.parameters else {}),
        "candidate": candidate.engine,
        **({"key": key} if key else {}),
        **({"candidate_parameters": dict(candidate.parameters)} if candidate.parameters else {}),
        "seeds": Assumptions.seeds,
        "corpora": {"design": corpora.design, "independent": corpora.independent},
        "criteria": {"rule": "standard", "measure": measure, "promotion": True},
    }
    try:
        text = tomlkit.dumps(plan)
    except tomlkit.exceptions.ConvertError as error:
        parameters = json.dumps({**baseline.parameters, **candidate.parameters})
        raise InputError(f"parameters {parameters}: TOML has no null; leave that one out") from error
    _write_new(path, text, PLACEHOLDER)
    return path, corpora, measure


def _champion(workspace: Path, ledger: Ledger, game: GameSpec) -> Entrant:
    promoted = ledger.champion("bench", game.name)
    if not (promoted or game.profile.champion):
        raise InputError(f"game {game.name}: has no champion yet; name the engine to beat with --baseline")
    check_champion(workspace, ledger, "bench", game.name)
    if promoted:
        promoted.spec.check_named()
    return Entrant(ledger.production("bench", game.name), promoted.parameters if promoted else {})


def repeat(workspace: Path, slice_id: str, new_id: str) -> Path:
    """Copy a closed slice to a new id, which will be judged under today's rules."""
    ledger, source = read_ledger(workspace), read_slice(workspace, slice_id)
    _closed(ledger, slice_id)
    if new_id in slice_ids(workspace) and read_slice(workspace, new_id).plan.repeats == slice_id:
        return read_slice(workspace, new_id).path
    registered = ledger.registration(slice_id)
    if registered and registered.plan != source.plan.meaning():
        changed = "; ".join(plan_changes(registered.plan, source.plan.meaning()))
        raise InputError(
            f"{source.path}: is not the plan that was registered ({changed}); restore it, or write a new "
            "slice"
        )
    path, plan = _new_path(workspace, ledger, new_id), tomlkit.parse(toml_text(source.path))
    for key in list(plan):
        if loosely(key) in ("repeats", "freezes", "follows" if source.plan.repeats else None):
            del plan[key]
    plan["repeats"] = slice_id
    if source.plan.repeats:
        plan["follows"] = [*source.plan.follows, source.plan.repeats]
    _write_new(path, tomlkit.dumps(plan), f"That of slice {slice_id}, under today's rules.")
    return path


def _write_new(path: Path, plan: str, hypothesis: str) -> None:
    write_together({path: plan, path.with_suffix(".md"): _NOTES.format(hypothesis)})


def supersede(workspace: Path, slice_id: str, by: str, reason: str) -> None:
    """Record that slice `by` corrects another. The old verdict and its report stay, under a banner."""
    if not reason.strip():
        raise InputError("a correction needs a reason; say what was wrong with the old verdict")
    correction = Superseded(slice=slice_id, by=by, reason=reason.strip())
    with writing(workspace) as append:
        ledger = read_ledger(workspace)
        verdicts, new = ledger.events(Closed), _closed(ledger, by)
        if not (ledger.registration(slice_id) or ledger.verdict(slice_id)):
            raise InputError(f"slice {slice_id} was never registered; just delete its file")
        if (old := ledger.verdict(slice_id)) and verdicts.index(new) <= verdicts.index(old):
            raise InputError(
                f"slice {by} did not close after slice {slice_id}; only a later verdict can replace one"
            )
        if old and old.verdict != "NO_VERDICT" and new.verdict == "NO_VERDICT":
            raise InputError(f"slice {by} is an audit, and cannot replace a verdict; bench the claim again")
        if earlier := ledger.superseded(slice_id):
            raise InputError(
                f"slice {slice_id} is already superseded by slice {earlier.by}; supersede that one"
            )
        append([correction, *after_correction(ledger, correction)])
    if (report := report_folder(workspace, slice_id) / REPORT_FILE).exists():
        amend(report, with_correction(read_text(report), correction))
    write_index(workspace)


def _closed(ledger: Ledger, slice_id: str) -> Closed:
    if (closed := ledger.verdict(slice_id)) is None:
        others = [each.slice for each in ledger.events(Closed)]
        raise InputError(
            f"slice {slice_id} has no verdict, so run it first ({unknown('closed slice', slice_id, others)})"
        )
    return closed


def _new_path(workspace: Path, ledger: Ledger, slice_id: str) -> Path:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,60}", slice_id):
        raise InputError(f"slice id {slice_id!r}: use letters, digits, dots and dashes, as in 4.2ter")
    path = workspace / "slices" / f"{slice_id}.toml"
    taken = slice_id.casefold() in [name.casefold() for name in slice_ids(workspace)]
    if taken or ledger.registration(slice_id) or path.with_suffix(".md").exists():
        raise InputError(f"slice {slice_id} exists, in slices/ or in the ledger; choose another id")
    return path
