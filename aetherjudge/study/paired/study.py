"""A paired study: what the ledger says of its candidate, the ladder's verdict, and the report's parts."""

from dataclasses import replace
from pathlib import Path

from aetherjudge.files import write_atomically
from aetherjudge.judge.evidence import Totals
from aetherjudge.judge.ladder import judge, to_pool
from aetherjudge.judge.verdict import Judgement
from aetherjudge.ledger.kinds import is_champion
from aetherjudge.report.markup import count
from aetherjudge.report.page import Findings
from aetherjudge.report.paired.findings import findings, opening
from aetherjudge.report.paired.results import STORY_FILE, Results, write_trials
from aetherjudge.report.paired.sensitivity import survival
from aetherjudge.study.docket import Docket, History
from aetherjudge.study.paired.eligibility import check_eligible, thawed
from aetherjudge.study.paired.evidence import evidence, replay_alone, with_cell_verdicts
from aetherjudge.study.paired.flips import flipped, flips_section, letters
from aetherjudge.study.paired.lineup import Lineup
from aetherjudge.study.paired.plan import PairedPlan
from aetherjudge.study.paired.playing import play
from aetherjudge.study.paired.story import tell
from aetherjudge.study.slices import Options, Outcome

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
        self._history, plan, docket, standing = history, self._plan, self.docket(), history.standing
        check_eligible(plan, docket, standing)
        warnings = thawed(docket.subjects[0], standing)
        if why := history.why_spent(docket):
            warnings.append(
                f"The independent corpus can reject this candidate but not promote it: {why}. "
                "`aetherjudge corpus generate ID --held-out` makes a fresh one."
            )
        baseline, surface = docket.baseline, plan.surface
        if self._lineup.independent and baseline and not is_champion(standing, baseline, surface, plan.game):
            warnings.append(
                f"The baseline is not the champion on the {surface}, so an OK would promote nobody."
            )
        return warnings + history.on_replays(docket, plan.criteria.rule)

    def run(self, folder: Path) -> Outcome:
        plan, draft, lineup, standing = self._plan, self._options.draft, self._lineup, self._history.standing
        criteria = plan.criteria.settled(self._history.run.defaults)
        results = play(lineup, criteria, self._options, self._history.record_look)
        reused = int(results.trials["reused"].sum())
        work = {"played": results.trials.height - reused, "reused": reused}
        late = any(bench.timed_out for bench in results.record.results)
        if not draft and results.record.cell_rules:
            results = with_cell_verdicts(results, lineup.shared_snapshots)
        judgement, pooled = (None, {}) if draft else self._judge(results, late)
        record = results.record.model_dump(mode="json")
        if late:
            return Outcome(Findings(judgement, [_UNFAIR]), record, work, (_UNFAIR,), complete=False)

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
            evidence=(*(results.record.headline(bench) for bench in results.of_cell()), *survives),
            benched={bench.role: bench.fingerprints["candidate"] for bench in results.of_cell()},
            figures={"cost_gate": plan.criteria.cost_gate}
            | ({"p95_ms": round(latency.p95_ms, 1)} if latency else {}),
            pairs=letters(results),
            replay=pooled,
        )

    def _judge(self, results: Results, late: bool) -> tuple[Judgement, dict[str, Totals]]:
        """With what a later replay can pool."""
        criteria = results.record.criteria
        found = self._history.informing(evidence(results, self._lineup.shared_snapshots), self.docket())
        found = replace(found, out_of_time=late if self._plan.budget_seconds else None)
        said = judge(found, criteria)
        said = replace(
            said, reasons=(*said.reasons, *replay_alone(found, criteria)), finding=opening(results)
        )
        return said, to_pool(found, criteria)

    def _write_story(self, results: Results, folder: Path) -> None:
        lineup, pairs = self._lineup, results.pairs(results.deciding())
        if story := tell(lineup.game, lineup.independent or lineup.design, pairs, results.record.chain_steps):
            write_atomically(folder / STORY_FILE, story.model_dump_json(indent=1) + "\n")
