"""Running a recording study: the stand-in is polled over loopback HTTP, as the mod would be."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from aetherjudge.aethermancer.combat.rules import PRESETS
from aetherjudge.aethermancer.fidelity.capture import read_capture
from aetherjudge.aethermancer.fidelity.crosscheck import crosscheck
from aetherjudge.aethermancer.fidelity.slice.record import Check
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.recording import Recorder
from aetherjudge.aethermancer.live.recording.folder import CAPTURE
from aetherjudge.aethermancer.live.recording.replay import replay
from aetherjudge.aethermancer.live.recording_slice.plan import RecordingPlan
from aetherjudge.aethermancer.live.recording_slice.record import (
    LiveCorpus,
    RecordingRecord,
    headlines,
    sections,
)
from aetherjudge.aethermancer.live.recording_slice.truth import Truth
from aetherjudge.aethermancer.live.recording_slice.verdict import judge_recording
from aetherjudge.aethermancer.live.sources import open_source
from aetherjudge.aethermancer.live.standin import Script, StandIn, moments
from aetherjudge.bench.dispatch import open_executor
from aetherjudge.bench.plan import SIDES, BenchPlan
from aetherjudge.bench.run import run_bench
from aetherjudge.core.corpus.distinct import overlap
from aetherjudge.core.corpus.model import Corpus, content_hash
from aetherjudge.core.corpus.storage import FRAMES, read_corpus, readable_corpora
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions
from aetherjudge.study.lookup import identity_of
from aetherjudge.study.paired.record import CorpusFacts

_RECORD_ID = "rehearsal"


_CAVEAT = (
    "Every figure here is of the stand-in game, which is our own simulator. They test the recorder, and "
    "say nothing about the real game."
)


class Prepared(NamedTuple):
    plan: RecordingPlan
    workspace: Path
    options: RunOptions
    game: Aethermancer
    bench: BenchPlan


def prepare(plan: RecordingPlan, workspace: Path, options: RunOptions) -> Registration[Prepared]:
    """No live corpus is registered, so that its owner can go on adding to it."""
    spec = plan.game_spec(workspace)
    game = Aethermancer(**spec.options)
    bench = BenchPlan(EngineSpec(plan.baseline), EngineSpec(plan.candidate), spec, measure="strict_wins")
    for side in SIDES:
        identity_of(bench.engine(side), spec, workspace, side)
    left_out = [f"Corpus {name} is left out: {why}" for name, why in readable_corpora(workspace)[1].items()]
    prepared = Prepared(plan, workspace, options, game, bench)
    return Registration(prepared, game.fingerprints(), check=lambda history: left_out)


def run(registration: Registration[Prepared], history: History, folder: Path) -> Result[RecordingRecord]:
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
        check=Check.of(check, game.content),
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
        judge_recording(record),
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
