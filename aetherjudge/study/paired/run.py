"""The kind of slice that benches a candidate against a baseline: its play, and the ladder's verdict on it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from aetherjudge.bench.dispatch import open_executor
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Evidence, Totals
from aetherjudge.judge.failures import blocking
from aetherjudge.judge.ladder import judge, to_pool
from aetherjudge.judge.ledger.events import Chosen, EngineId
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report.markup import count
from aetherjudge.report.terms import plan_terms
from aetherjudge.study.kind import History, Kind, Registration, ReportedBench, Result
from aetherjudge.study.paired.boundaries import stopped
from aetherjudge.study.paired.choice import choose
from aetherjudge.study.paired.eligibility import warnings_of
from aetherjudge.study.paired.evidence import evidence, replay_alone, sound_cell, with_cell_verdicts
from aetherjudge.study.paired.flips import flipped, letters
from aetherjudge.study.paired.looks import take_looks
from aetherjudge.study.paired.plan import PairedPlan
from aetherjudge.study.paired.player import Player
from aetherjudge.study.paired.prepare import Prepared, prepare
from aetherjudge.study.paired.record import Bench, Choice, CorpusFacts, PairedRecord, Results, write_trials
from aetherjudge.study.paired.sections import Details, caveats, opening, sections
from aetherjudge.study.paired.sensitivity import survival
from aetherjudge.study.paired.story import write_story
from aetherjudge.study.resolved import ResolvedPlan

_UNTOUCHED = "This run could no longer end well, so the independent corpus was not touched."
_UNFAIR = "Time ran out. The pairs that finished are not a fair sample, so no figure is shown."


def run(registration: Registration[Prepared], history: History, folder: Path) -> Result[Details]:
    prepared, history, results = _play(registration.prepared, history)
    plan, options, reference = prepared.plan, prepared.options, prepared.reference
    benches, changed = results.record.results, prepared.changed()
    unfinished = len(benches) < len(prepared.benches)
    late = any(each.timed_out for each in benches) or (unfinished and _may_replay(prepared, history, results))
    if results.record.cell_rules and not options.draft:
        results = with_cell_verdicts(results, prepared.shared_snapshots)
    judgement, pooled = (None, {}) if options.draft else _judge(prepared, history, results, late, unfinished)
    record, reused = results.record.model_dump(mode="json"), int(results.trials["reused"].sum())
    work = {"played": results.trials.height - reused, "reused": reused}
    if late or unfinished:
        notes = (_UNFAIR,) * late + (_UNTOUCHED,) * unfinished
        return Result(
            judgement, record, caveats=notes, headlines=notes, work=work, complete=False, changed=changed
        )

    write_trials(folder, results.trials)
    deciding = results.deciding()
    write_story(folder, reference.game, prepared.by_corpus[deciding.role].corpus, results)
    if prepared.diagnostics:
        record["diagnostics"] = prepared.diagnostics.run(folder, prepared.options.workers).model_dump(
            mode="json"
        )
    survives = [survival(results)] if results.record.cell_verdicts else []
    if survives:
        record["survival"] = survives[0]
    if repeated := history.ledger.verdict(plan.repeats or ""):
        record["flipped"] = flipped(results, repeated, history.ledger)
    only = (
        [f"Only the first {count(options.limit, results.record.item)} of the corpus were played."]
        if options.limit
        else []
    )
    warnings = dict.fromkeys(text for bench in benches for text in bench.warnings)
    headline, latency = results.record.headline, deciding.latency["candidate"]
    return Result(
        judgement,
        record,
        Details(results, plan, getattr(reference.game, "world_notes", dict)(), repeated),
        [*only, *caveats(results, reference.plan.game.profile.caveats)],
        finding=opening(results, plan.lead),
        headlines=(*map(headline, benches), *warnings, *survives),
        work=work,
        changed=changed,
        warnings=warnings_of(plan, history) if plan.chooses else None,
        evidence=(*map(headline, results.of_cell()), *stopped(results.record), *survives),
        benched={
            bench.role: _fingerprint(history.registration.subjects[0], bench) for bench in results.of_cell()
        },
        figures={"cost_gate": plan.criteria.cost_gate}
        | ({"p95_ms": round(latency.p95_ms, 1)} if latency else {}),
        pairs=letters(results),
        replay=pooled,
        last_look=results.record.looks.last.number if results.record.looks else None,
    )


def _play(prepared: Prepared, history: History) -> tuple[Prepared, History, Results]:
    """Play every bench on one pool of workers. Skip the independent corpus if the run cannot end well.

    If the slice chooses its reference, what is returned has the winner as the candidate.
    """
    options, criteria = prepared.options, prepared.plan.criteria.settled(history.registered.defaults)
    record = _record(prepared, criteria)
    with open_executor(options.workers, options.scheduler) as pool:
        player = Player(prepared, criteria, pool, history.record_look)
        player.play([each for each in prepared.benches if each.role == "design"])
        if prepared.plan.chooses:
            prepared, history, record = _choose(prepared, history, player.results(record))
        replays = [each for each in prepared.benches if each.role != "design"]
        if replays and player.has_time and _may_replay(prepared, history, player.results(record)):
            if history.registered.looks:
                weigh = partial(_evidence, prepared, history, replay_due=False)
                record = take_looks(player, replays, record, history, weigh)
            else:
                player.play(replays)
    return prepared, history, player.results(record)


def _choose(prepared: Prepared, history: History, design: Results) -> tuple[Prepared, History, PairedRecord]:
    """Make the winner the reference. A recorded choice stands, as a timed cost could give another."""
    if history.choice and not prepared.options.draft:
        choice = Choice.model_validate(history.choice, from_attributes=True)
    else:
        choice = choose(design)
    prepared, history = replace(prepared, cell=choice.cell), history.led_by(choice.cell)
    record = _record(prepared, design.record.criteria, choice)
    design = replace(design, record=record.model_copy(update={"results": design.record.results}))
    if _may_replay(prepared, history, design):
        winner = history.registration.subjects[0]
        history.record_choice(Chosen(slice=history.slice_id, subject=winner, **dict(choice)))
    return prepared, history, record


def _record(prepared: Prepared, criteria: Criteria, choice: Choice | None = None) -> PairedRecord:
    """The slice's record before any bench is played, with no results yet."""
    plan, reference, by_corpus = prepared.plan, prepared.reference, prepared.by_corpus
    profile = reference.plan.game.profile
    doubts = profile.doubts(reference.workspace)
    chain_steps = reference.plan.chain_steps(reference.game)
    terms, key = plan_terms(reference.plan, len(chain_steps)), prepared.candidates[prepared.cell].key
    other_keys = {name: each.key for name, each in prepared.candidates.items() if each.key != key}
    return PairedRecord(
        trials_digest="",
        baseline=plan.baseline,
        candidate=key,
        reranks_baseline=prepared.candidates.keys() - other_keys.keys() <= prepared.rerankers,
        reference=prepared.cell,
        choice=choice,
        cell_keys=other_keys,
        cells={each.cell: dict(each.plan.candidate.parameters) for each in prepared.benches},
        cell_rules={cell.name: cell.rules for cell in plan.cells if cell.rules is not None},
        game=plan.game,
        cluster=terms.cluster,
        item=terms.item,
        defeat=terms.defeat,
        play=terms.play,
        rules=plan.rules,
        content=plan.content,
        chain_steps=chain_steps,
        criteria=criteria,
        guards=reference.plan.measures(reference.game).guards_of(plan.criteria.measure)
        if criteria.rule == "standard"
        else (),
        corpora={role: CorpusFacts.of(each.corpus.manifest) for role, each in by_corpus.items()},
        open_mechanics=tuple(doubts),
        suspects={each.corpus.id: each.suspects(doubts) for each in by_corpus.values() if doubts},
        results=[],
    )


def _may_replay(prepared: Prepared, history: History, design: Results) -> bool:
    if any(bench.timed_out for bench in design.record.results) or history.changed or prepared.changed():
        return False
    failed, due = any(bench.errors for bench in design.of_cell()), "independent" in prepared.by_corpus
    return not (failed and _evidence(prepared, history, design, due).blocked)


def _evidence(prepared: Prepared, history: History, results: Results, replay_due: bool) -> Evidence:
    found = history.informing(evidence(results, prepared.shared_snapshots))
    return blocking(found, sound_cell(results), results.record.criteria, replay_due=replay_due)


def _judge(
    prepared: Prepared, history: History, results: Results, late: bool, unfinished: bool
) -> tuple[Judgement, dict[str, Totals]]:
    """Return the judgement, and the totals that a later replay can pool with."""
    criteria, found = results.record.criteria, _evidence(prepared, history, results, unfinished)
    found = replace(found, out_of_time=late if prepared.plan.budget_seconds else None)
    said = judge(found, criteria)
    reasons = (*said.reasons, *replay_alone(found, criteria))
    said = replace(said, reasons=reasons, finding=opening(results, prepared.plan.lead))
    return said, {} if prepared.changed() else to_pool(found, criteria)


def _fingerprint(candidate: EngineId, bench: Bench) -> str:
    """The benched candidate's fingerprint. A user's engine keeps the ledger's: its files show a change."""
    return candidate.fingerprint if candidate.spec.is_outside else bench.fingerprints["candidate"]


def _benches(plan: PairedPlan, workspace: Path) -> list[ResolvedPlan]:
    order = list(dict.fromkeys((plan.reference_cell, *(cell.name for cell in plan.cells))))
    return sorted(plan.benches(workspace), key=lambda each: order.index(each.cell))


def _reported(folder: Path) -> list[ReportedBench]:
    record = PairedRecord.read(folder)
    played = {"independent": frozenset(record.looks.combats)} if record.looks else {}
    return [
        ReportedBench(
            each.cell,
            each.role,
            each.trials_digest,
            {"cell": each.cell, "role": each.role},
            played.get(each.role),
        )
        for each in sorted(record.results, key=lambda each: each.cell != record.reference)
    ]


KIND = Kind(
    PairedPlan,
    prepare,
    run,
    sections,
    benches=_benches,
    reported=_reported,
    takes_limit=True,
    views="aetherjudge.study.paired.views",
)
