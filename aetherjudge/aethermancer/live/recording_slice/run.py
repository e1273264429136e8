"""Prepare, run and judge a recording study.

The stand-in game is polled over loopback HTTP, as the mod would be, and the recording is compared with what
it really played.
"""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import Field, StrictInt, model_validator
from tqdm import tqdm

from aetherjudge.aethermancer.combat.rules import PRESETS
from aetherjudge.aethermancer.fidelity.capture import read_capture
from aetherjudge.aethermancer.fidelity.crosscheck import crosscheck
from aetherjudge.aethermancer.fidelity.slice.record import CheckSummary
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.recording.folder import CAPTURE
from aetherjudge.aethermancer.live.recording.recorder import Recorder
from aetherjudge.aethermancer.live.recording.replay import FollowedRecording, replay
from aetherjudge.aethermancer.live.recording_slice.record import (
    Inferred,
    LiveCorpus,
    RecordingRecord,
    finding,
    headlines,
    sections,
)
from aetherjudge.aethermancer.live.sources.address import open_source
from aetherjudge.aethermancer.live.standin.script import Script, ScriptMoment, moments
from aetherjudge.aethermancer.live.standin.server import StandIn
from aetherjudge.aethermancer.mod.names import shown_move
from aetherjudge.aethermancer.plan import AethermancerPlan
from aetherjudge.bench.dispatch import open_executor
from aetherjudge.bench.plan import SIDES, BenchPlan
from aetherjudge.bench.run import run_bench
from aetherjudge.core.corpus.distinct import overlap
from aetherjudge.core.corpus.model import Corpus, content_hash
from aetherjudge.core.corpus.storage import FRAMES, read_corpus, readable_corpora
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.judge.ledger.events import BLOCKED
from aetherjudge.judge.verdict import Gate, Judgement
from aetherjudge.report.markup import count
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions
from aetherjudge.study.lookup import identity_of
from aetherjudge.study.paired.record import CorpusFacts


class RecordingPlan(AethermancerPlan):
    may_freeze = True

    seed: str = Field(min_length=1, max_length=100)
    combats: StrictInt = Field(default=50, ge=2, le=1000)
    sittings: StrictInt = Field(default=2, ge=2)
    stray: float = Field(default=0.25, ge=0, le=1)
    """The chance that the stand-in's player makes a random move."""
    baseline: str = "heuristic-baseline"
    candidate: str = "beam"

    @model_validator(mode="after")
    def _each_sitting_has_a_combat(self) -> Self:
        if self.sittings > self.combats:
            raise ValueError("sittings: there are more than combats; lower it")
        return self


class Truth:
    """What the stand-in really played, to compare with what was inferred from its frames."""

    def __init__(self, moments: Iterable[ScriptMoment]) -> None:
        self._moments = list(moments)
        self._shown: dict[int, int] = {}
        """By line of the recording, the moment that its frame shows."""
        self._at = 0

    def place(self, line: int, frame: Frame) -> ScriptMoment | None:
        """Frames must be given in order. None outside combat, or if the stand-in never showed this."""
        for at in range(self._at, len(self._moments)) if frame.state else ():
            if self._moments[at].state == frame.state:
                self._at = self._shown[line] = at
                return self._moments[at]
        return None

    def joined(self, found: FollowedRecording) -> int:
        """How many recorded combats hold frames of more than one real combat."""
        real = defaultdict(set)
        for line, combat in found.combats.items():
            real[combat].add(self._moments[self._shown[line]].combat)
        return sum(len(each) > 1 for each in real.values())

    def inferred(self, found: FollowedRecording) -> dict[str, Inferred]:
        """A step is right if it has the very moves that were made since the step before it."""
        counts: dict[str, Counter[str]] = {"Within a round": Counter(), "Into the next round": Counter()}
        since: dict[int, int] = {}
        for line, combat in found.combats.items():
            start, end = since.setdefault(combat, self._shown[line]), self._shown[line]
            if (step := found.steps.get(line)) is None:
                continue
            since[combat] = end
            made = [move for moment in self._moments[start + 1 : end + 1] for move in moment.moves]
            named = [shown_move(move) for move in step.moves or ()]
            kind = "Within a round" if step.state.round == step.next.round else "Into the next round"
            counts[kind]["unknown" if step.moves is None else "right" if named == made else "wrong"] += 1
        return {kind: Inferred(**each) for kind, each in counts.items()}


_RECORD_ID = "rehearsal"


_CAVEAT = (
    "Every figure here is of the stand-in game, which is our own simulator. They test the recorder, and "
    "say nothing about the real game."
)


class RecordingInputs(NamedTuple):
    plan: RecordingPlan
    workspace: Path
    options: RunOptions
    game: Aethermancer
    bench: BenchPlan


def prepare(plan: RecordingPlan, workspace: Path, options: RunOptions) -> Registration[RecordingInputs]:
    """No live corpus is registered, so that its owner can go on adding to it."""
    spec = plan.game_spec(workspace)
    game = Aethermancer(**spec.options)
    bench = BenchPlan(EngineSpec(plan.baseline), EngineSpec(plan.candidate), spec, measure="strict_wins")
    for side in SIDES:
        identity_of(bench.engine(side), spec, workspace, side)
    left_out = [f"Corpus {name} is left out: {why}" for name, why in readable_corpora(workspace)[1].items()]
    prepared = RecordingInputs(plan, workspace, options, game, bench)
    return Registration(prepared, game.fingerprints(), check=lambda history: left_out)


def run(
    registration: Registration[RecordingInputs], history: History, folder: Path
) -> Result[RecordingRecord]:
    (plan, workspace, options, game, planned), slice_id = registration.prepared, history.slice_id
    place = Path(".cache") / f"recording-{slice_id}" / _RECORD_ID
    recording = workspace / place
    truth = _record(plan, game, workspace, slice_id, recording)
    corpus, found = read_corpus(recording), replay(recording / FRAMES, game, progress=True)
    check = crosscheck(read_capture(recording / CAPTURE), game, progress=True)
    with open_executor(options.workers, options.scheduler) as pool:
        bench = run_bench(planned, corpus, workspace=workspace, executor=pool, fresh=options.fresh).summary

    corpora = readable_corpora(workspace)[0]
    others = [each for each in corpora if each.manifest.game == corpus.manifest.game]
    record = RecordingRecord(
        recording=place.as_posix(),
        rules=plan.rules,
        sittings=plan.sittings,
        stray=plan.stray,
        combats_played=plan.combats,
        frames=found.frames,
        corpus=CorpusFacts.of(corpus.manifest),
        joined=truth.joined(found),
        rebuilt=content_hash(found.snapshots.values()) == corpus.manifest.content_hash,
        steps=truth.inferred(found),
        shared=_shared(game, corpus, others),
        control_caught=any(_shared(game, corpus, [_renamed_part(corpus)]).values()),
        check=CheckSummary.of(check, game.content),
        engines=(plan.baseline, plan.candidate),
        bench=bench,
        live=tuple(_live(game, each, others) for each in others if each.manifest.provenance == "live"),
    )
    # The workspace's corpora come and go, so the digest covers the rehearsal alone.
    rehearsal = record.model_dump(mode="json", include={"frames", "corpus", "joined", "steps", "check"})
    stamps = {
        "trials_digest": digest([rehearsal, bench.trials_digest]),
        "fingerprints": {**bench.fingerprints, "recording": corpus.manifest.content_hash},
    }
    return Result(
        replace(judge_recording(record), finding=finding(record)),
        record.model_dump(mode="json") | stamps,
        record,
        [_CAVEAT],
        headlines=headlines(record),
        work={"played": bench.pairs.played, "reused": bench.pairs.reused},
    )


KIND = Kind(RecordingPlan, prepare, run, sections)


def _record(
    plan: RecordingPlan, game: Aethermancer, workspace: Path, slice_id: str, recording: Path
) -> Truth:
    """Each sitting has a connection and a recorder of its own, and ends with a combat."""
    script = Script(seed=plan.seed, combats=plan.combats, stray=plan.stray)
    truth, ended = Truth(moments(game, script)), 0
    shutil.rmtree(recording, ignore_errors=True)
    recorder = Recorder(
        recording.parent,
        recording.name,
        rules=plan.rules if plan.rules in PRESETS else str(workspace / plan.rules),
        content=workspace / plan.content if plan.content else None,
        slice_id=slice_id,
    )
    with (
        StandIn(game, script, port=0, stream_port=0, pace=0) as stand_in,
        tqdm(desc="Recording", total=plan.combats, unit="combat", disable=None) as bar,
    ):
        for sitting in range(1, plan.sittings + 1):
            frames = open_source(stand_in.url, bar.write, interval=0, follow=False, stop=stand_in.finished)
            with recorder:
                for frame in frames:
                    moment = truth.place(recorder.append(frame), frame)
                    if frame.state and moment is None:
                        raise InputError(f"{recording}: holds a state that the stand-in never showed")
                    if moment and moment.final:
                        ended += 1
                        bar.update()
                        if ended == plan.combats * sitting // plan.sittings:
                            break
    return truth


def _shared(game: Aethermancer, corpus: Corpus, others: list[Corpus]) -> dict[str, int]:
    return {each.id: len(overlap(corpus, each, game).combats) for each in others}


def _live(game: Aethermancer, corpus: Corpus, others: list[Corpus]) -> LiveCorpus:
    shared = _shared(game, corpus, [each for each in others if each.manifest.provenance != "live"])
    return LiveCorpus(
        corpus=CorpusFacts.of(corpus.manifest), overlaps=tuple(name for name in shared if shared[name])
    )


def _renamed_part(corpus: Corpus) -> Corpus:
    last = replace(corpus.snapshots[-1], id="other/1", combat="other", tags={})
    return Corpus.of("control", [last], provenance="synthetic")


_INSTRUCTIONS = (
    "Install the game with the AethermancerHarness mod, as docs/live.md describes. Run `aetherjudge live "
    "--record corpora --record-id my-runs` in this workspace, play 40 to 60 combats, and press Ctrl-C. "
    "Then run this slice again."
)


def judge_recording(record: RecordingRecord) -> Judgement:
    rehearsal, live = _rehearsal_gates(record), _live_gate(record)
    gates, faults = (*rehearsal, live), [each.finding for each in rehearsal if each.failed]
    works = "The recorder failed its rehearsal." if faults else "The recorder works on the stand-in game."
    if live.failed:
        reasons = (f"{works} A person has to record the real one.", *faults, live.finding, _INSTRUCTIONS)
        return Judgement("INCONCLUSIVE", (BLOCKED,), reasons, gates)
    if faults:
        return Judgement("INCONCLUSIVE", (), (works, *faults, live.finding), gates)
    return Judgement("OK", (), (f"{works} A live corpus exists, and can be replayed.", live.finding), gates)


def _rehearsal_gates(record: RecordingRecord) -> tuple[Gate, ...]:
    corpus, bench, check = record.corpus, record.bench, record.check
    overlaps = [f"{name} ({combats})" for name, combats in record.shared.items() if combats]
    failures = sum(bench.failures.baseline.values()) + sum(bench.failures.candidate.values())
    return (
        Gate.of(
            "Recorded",
            "Every combat is in the corpus, and no two are joined",
            corpus.combats == record.combats_played and not record.joined,
            f"Of {count(record.combats_played, 'combat')} played, the corpus holds {corpus.combats}. "
            f"Joined: {record.joined or 'none'}.",
        ),
        Gate.of(
            "Rebuilt",
            "The frames alone give the same snapshots again",
            record.rebuilt,
            f"Read again, {count(record.frames, 'frame')} {'agree' if record.rebuilt else 'differ'}.",
        ),
        Gate.of(
            "Distinct",
            "It shares no combat with a corpus of the workspace",
            not overlaps if record.shared else None,
            f"It shares combats with {', '.join(overlaps)}."
            if overlaps
            else f"Corpora that share no combat with it: {', '.join(record.shared) or 'there is none'}.",
        ),
        Gate.of(
            "Control",
            "The same comparison catches a renamed copy of its last combat",
            record.control_caught,
            f"The copy was {'caught' if record.control_caught else 'missed'}.",
        ),
        Gate.of(
            "Usable",
            "The cross-check and the bench take it unchanged",
            bool(check.judged) and bench.pairs.finished == corpus.snapshots and not failures,
            f"The cross-check judged {check.judged:,} of {count(check.frames, 'step')}. The bench finished "
            f"{bench.pairs.finished:,} of {count(corpus.snapshots, 'pair')}. Failures: {failures}.",
        ),
    )


def _live_gate(record: RecordingRecord) -> Gate:
    found = [
        f"{each.corpus.id} is live, with {count(each.corpus.combats, 'combat')}"
        + (f", but shares some with {', '.join(each.overlaps)}." if each.overlaps else ".")
        for each in record.live
    ]
    return Gate.of(
        "Live corpus",
        "The workspace has a live corpus that shares no combat with one of another provenance",
        any(not each.overlaps for each in record.live),
        " ".join(found) or "The workspace has no live corpus.",
    )
