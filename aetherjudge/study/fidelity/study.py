"""Running a fidelity study. The cross-check gets a capture and a simulator, and no word of what differs."""

from pathlib import Path
from typing import cast

from aetherjudge.errors import InputError
from aetherjudge.fidelity.capture import Capture, read_capture, write_capture
from aetherjudge.fidelity.crosscheck import Crosscheck, crosscheck
from aetherjudge.fidelity.open_drifts import record_drifts
from aetherjudge.fidelity.standin import standin_capture
from aetherjudge.files import digest
from aetherjudge.games.aethermancer.game import Aethermancer
from aetherjudge.ledger.standing import read_standing
from aetherjudge.report.fidelity.findings import findings, headlines
from aetherjudge.report.fidelity.results import Check, Record, Stage
from aetherjudge.study.benches import fix_benches
from aetherjudge.study.docket import Docket, History
from aetherjudge.study.fidelity.bench import BeforeAndAfter
from aetherjudge.study.fidelity.plan import FidelityPlan
from aetherjudge.study.fidelity.verdict import is_closed, judge_fidelity
from aetherjudge.study.game import game_spec
from aetherjudge.study.slices import Options, Outcome
from aetherjudge.study.subjects import mark_of

CAPTURES = Path(".cache/captures")


class FidelityStudy:
    def __init__(self, plan: FidelityPlan, workspace: Path, options: Options) -> None:
        self._plan, self._workspace, self._options = plan, workspace, options
        after = game_spec(workspace, rules=plan.rules, content=plan.content)
        try:
            before = game_spec(workspace, rules=plan.rules, content=plan.content, variant=plan.before)
        except InputError as error:
            raise InputError(f"before: {error}") from error
        if plan.before is not None and before == after:
            raise InputError("before: these are the slice's own rules; change a switch, or remove it")
        self._recorded = None if plan.capture is None else read_capture(workspace / plan.capture)
        self._before, self._after = (cast(Aethermancer, each.load()) for each in (before, after))
        self._bench = plan.bench and BeforeAndAfter(
            plan.bench, fix_benches(plan, workspace), workspace, options
        )
        self._closed = False

    def docket(self) -> Docket:
        fingerprints = self._after.fingerprints() | {"rules before the fix": self._before.rules.fingerprint}
        fingerprints |= {"capture": self._recorded.digest} if self._recorded else {}
        corpora = {"design": mark_of(self._bench.corpus)} if self._bench else {}
        return Docket(corpora=corpora, fingerprints=fingerprints)

    def consult(self, history: History) -> list[str]:
        self._closed = read_standing(self._workspace).verdict(history.run.slice) is not None
        return []

    def run(self, folder: Path) -> Outcome:
        plan, draft = self._plan, self._options.draft
        capture, path = self._capture()
        first = last = crosscheck(capture, self._before, progress=True)
        checks: dict[Stage, Crosscheck] = {"as it stands": first}
        cleared = None
        if plan.before is not None:
            last = crosscheck(capture, self._after, progress=True)
            checks, cleared = {"before": first, "after": last}, self._cleared(capture, first)
        was, now = (each.rules.model_dump(mode="json") for each in (self._before, self._after))
        record = Record(
            rules=plan.rules,
            content=plan.content,
            fix={name: (was[name], now[name]) for name in now if was[name] != now[name]},
            capture=path,
            generated=self._recorded is None,
            checks={stage: Check.of(each, self._after.content) for stage, each in checks.items()},
            cleared=cleared,
            closed=is_closed(first, last, cleared),
            bench=self._bench.run(folder) if self._bench else None,
        )
        # A closed slice, run again, must not reopen a drift that a later one closed.
        if self._recorded and not draft and not self._closed:
            record_drifts(self._workspace, last)
        counts = [each.pairs for each in record.bench.results.values()] if record.bench else []
        work = {"played": sum(each.played for each in counts), "reused": sum(each.reused for each in counts)}
        published = plan.bench.published if plan.bench else None
        found = findings(record, None if draft else judge_fidelity(record), published)
        played = [each.trials_digest for each in record.bench.results.values()] if record.bench else []
        drifts = [[drift.model_dump(mode="json") for drift in each.drifts] for each in checks.values()]
        stamps = {
            "trials_digest": digest([capture.digest, drifts, played]),
            "fingerprints": self._after.fingerprints()
            | {"capture": capture.digest}
            | self._bench_stamps(record),
        }
        return Outcome(found, record.model_dump(mode="json") | stamps, work, headlines(record))

    @staticmethod
    def _bench_stamps(record: Record) -> dict[str, str]:
        return dict(record.bench.results["after"].fingerprints) if record.bench else {}

    def _capture(self) -> tuple[Capture, str]:
        """With its path from the workspace. A stand-in is filed too, so that a line can be looked up."""
        if self._recorded:
            return self._recorded, str(self._plan.capture)
        standin = self._plan.standin
        assert standin is not None
        capture = standin_capture(self._after, standin.seed, standin.rounds, standin.traces)
        path = CAPTURES / f"{capture.digest[:12]}.jsonl"
        write_capture(self._workspace / path, capture)
        return capture, path.as_posix()

    def _cleared(self, capture: Capture, first: Crosscheck) -> int:
        """How many drifting frames the fix explains. One that merely goes unjudged is not among them."""
        lines = {drift.line for drift in first.drifts}
        frames = [frame for frame, line in zip(capture.frames, capture.lines, strict=True) if line in lines]
        again = crosscheck(Capture.of(capture.name, frames), self._after)
        return again.judged - len(again.drifts)
