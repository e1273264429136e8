"""A paired study: what the ledger says of its candidate, the ladder's verdict, and the report's parts."""

from dataclasses import replace
from pathlib import Path

from aetherjudge.files import write_atomically
from aetherjudge.judge.evidence import Evidence, Totals
from aetherjudge.judge.ladder import judge, to_pool
from aetherjudge.judge.mishaps import blocking
from aetherjudge.judge.verdict import Judgement
from aetherjudge.ledger.kinds import is_champion
from aetherjudge.report.markup import count
from aetherjudge.report.page import Findings
from aetherjudge.report.paired.findings import findings, opening
from aetherjudge.report.paired.results import STORY_FILE, Bench, Results, write_trials
from aetherjudge.report.paired.sensitivity import survival
from aetherjudge.study.champions import check_champion
from aetherjudge.study.docket import Docket, History
from aetherjudge.study.paired.eligibility import check_eligible, thawed
from aetherjudge.study.paired.evidence import evidence, replay_alone, sound_cell, with_cell_verdicts
from aetherjudge.study.paired.flips import flipped, flips_section, letters
from aetherjudge.study.paired.lineup import Lineup
from aetherjudge.study.paired.plan import PairedPlan
from aetherjudge.study.paired.playing import play
from aetherjudge.study.paired.story import tell
from aetherjudge.study.slices import Options, Outcome

_UNTOUCHED = "This run could no longer end well, so the independent corpus was not touched."
_UNFAIR = "Time ran out. The pairs that finished are not a fair sample, so no figure is shown."


class PairedStudy:
    def __init__(self, plan: PairedPlan, workspace: Path, options: Options) -> None:
        self._plan, self._options = plan, options
        self._lineup = Lineup(plan, workspace, options)
        self._history: History
        self._audits = plan.audit_plan.prepare(workspace, options) if plan.audit_plan else None

    def docket(self) -> Docket:
        return self._lineup.docket

    def consult(self, history: History) -> list[str]:
        self._history, plan, docket, standing = history, self._plan, history.docket, history.standing
        check_eligible(plan, docket, standing)
        warnings = thawed(docket.subjects[0], standing)
        if why := history.why_spent():
            warnings.append(
                f"The independent corpus can reject this candidate but not promote it: {why}. "
                "`aetherjudge corpus generate ID --held-out` makes a fresh one."
            )
        baseline, surface = docket.baseline, plan.surface
        against_champion = baseline and is_champion(standing, baseline, surface, plan.game)
        if against_champion and not history.is_closed:
            check_champion(self._lineup.workspace, standing, surface, plan.game)
        if self._lineup.independent and not against_champion:
            warnings.append(
                f"The baseline is not the champion on the {surface}, so an OK would promote nobody."
            )
        return warnings + history.on_replays(plan.criteria.rule)

    def run(self, folder: Path) -> Outcome:
        plan, draft, lineup, standing = self._plan, self._options.draft, self._lineup, self._history.standing
        criteria = plan.criteria.settled(self._history.run.defaults)
        results = play(lineup, criteria, self._options, self._may_replay, self._history.record_look)
        reused = int(results.trials["reused"].sum())
        work = {"played": results.trials.height - reused, "reused": reused}
        late = any(bench.timed_out for bench in results.record.results)
        unfinished, changed = len(results.record.results) < len(lineup.benches), lineup.changed()
        late = late or (unfinished and self._may_replay(results))
        if not draft and results.record.cell_rules:
            results = with_cell_verdicts(results, lineup.shared_snapshots)
        judgement, pooled = (None, {}) if draft else self._judge(results, late, unfinished)
        record = results.record.model_dump(mode="json")
        if late or unfinished:
            told = [_UNFAIR] * late + [_UNTOUCHED] * unfinished
            return Outcome(Findings(judgement, told), record, work, tuple(told), False, changed)

        write_trials(folder, results.trials)
        self._write_story(results, folder)
        if self._audits:
            record["diagnostics"] = self._audits.run(folder).record
        found = findings(results, judgement, plan.published, getattr(lineup.game, "world_notes", dict)())
        if limit := self._options.limit:
            only = f"Only the first {count(limit, 'snapshot')} of the corpus were played."
            found = replace(found, caveats=[only, *found.caveats])
        survives = []
        if results.record.cell_verdicts:
            record["survival"] = survival(results)
            survives.append(record["survival"])
        if earlier := standing.verdict(plan.repeats or ""):
            record["flipped"] = flipped(results, earlier, standing)
            section = {"Pairs that flipped": flips_section(record["flipped"], earlier)}
            found = replace(found, closing=section | dict(found.closing))

        benches, latency = results.record.results, results.deciding().latency["candidate"]
        warnings = dict.fromkeys(text for bench in benches for text in bench.warnings)
        return Outcome(
            found,
            record,
            work,
            (*(results.record.headline(bench) for bench in benches), *warnings, *survives),
            changed=changed,
            evidence=(*(results.record.headline(bench) for bench in results.of_cell()), *survives),
            benched={bench.role: self._fingerprint(bench) for bench in results.of_cell()},
            figures={"cost_gate": plan.criteria.cost_gate}
            | ({"p95_ms": round(latency.p95_ms, 1)} if latency else {}),
            pairs=letters(results),
            replay=pooled,
        )

    def _may_replay(self, design: Results) -> bool:
        late = any(bench.timed_out for bench in design.record.results)
        if late or self._history.changed or self._lineup.changed():
            return False
        return not (any(bench.errors for bench in design.of_cell()) and self._evidence(design, True).blocked)

    def _evidence(self, results: Results, replay_due: bool) -> Evidence:
        found = self._history.informing(evidence(results, self._lineup.shared_snapshots))
        return blocking(found, sound_cell(results), results.record.criteria, replay_due=replay_due)

    def _fingerprint(self, bench: Bench) -> str:
        """The candidate's as the ledger knows it. A user's engine that changed is caught by its files."""
        subject = self._history.docket.subjects[0]
        return subject.fingerprint if subject.spec.is_outside else bench.fingerprints["candidate"]

    def _judge(self, results: Results, late: bool, unfinished: bool) -> tuple[Judgement, dict[str, Totals]]:
        """With what a later replay can pool."""
        criteria, found = results.record.criteria, self._evidence(results, unfinished)
        found = replace(found, out_of_time=late if self._plan.budget_seconds else None)
        said = judge(found, criteria)
        said = replace(
            said, reasons=(*said.reasons, *replay_alone(found, criteria)), finding=opening(results)
        )
        return said, {} if self._lineup.changed() else to_pool(found, criteria)

    def _write_story(self, results: Results, folder: Path) -> None:
        lineup, pairs = self._lineup, results.pairs(results.deciding())
        if story := tell(lineup.game, lineup.independent or lineup.design, pairs, results.record.chain_steps):
            write_atomically(folder / STORY_FILE, story.model_dump_json(indent=1) + "\n")
