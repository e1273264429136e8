"""Running a recording study: the stand-in is polled over loopback HTTP, as the mod would be."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import cast

from tqdm import tqdm

from aetherjudge.bench.dispatch import open_executor
from aetherjudge.bench.plan import BenchPlan
from aetherjudge.bench.run import run_bench
from aetherjudge.combat.rules import PRESETS
from aetherjudge.corpus.distinct import overlap
from aetherjudge.corpus.model import Corpus, content_hash
from aetherjudge.corpus.storage import FRAMES, read_corpus, readable_corpora
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.errors import InputError
from aetherjudge.fidelity.capture import read_capture
from aetherjudge.fidelity.crosscheck import crosscheck
from aetherjudge.files import digest
from aetherjudge.games.aethermancer.game import Aethermancer
from aetherjudge.live.recording import Recorder
from aetherjudge.live.recording.folder import CAPTURE
from aetherjudge.live.recording.replay import replay
from aetherjudge.live.sources import open_source
from aetherjudge.live.standin import Script, StandIn, moments
from aetherjudge.report.fidelity.results import Check
from aetherjudge.report.paired.results import CorpusFacts
from aetherjudge.report.recording import LiveCorpus, Record, findings, headlines
from aetherjudge.study.docket import Docket, History
from aetherjudge.study.engines import identity_of
from aetherjudge.study.game import game_spec
from aetherjudge.study.recording.plan import RecordingPlan
from aetherjudge.study.recording.truth import Truth
from aetherjudge.study.recording.verdict import judge_recording
from aetherjudge.study.slices import Options, Outcome

_RECORD_ID = "rehearsal"


class RecordingStudy:
    def __init__(self, plan: RecordingPlan, workspace: Path, options: Options) -> None:
        self._plan, self._workspace, self._options = plan, workspace, options
        spec = game_spec(workspace, rules=plan.rules, content=plan.content)
        self._game = cast(Aethermancer, spec.load())
        self._bench = BenchPlan(
            EngineSpec(plan.baseline), EngineSpec(plan.candidate), spec, measure="strict_wins"
        )
        identity_of(self._bench.baseline, spec, workspace, "baseline")
        identity_of(self._bench.candidate, spec, workspace, "candidate")
        self._slice_id = ""

    def docket(self) -> Docket:
        """No live corpus is registered, so that its owner can go on adding to it."""
        return Docket(fingerprints=self._game.fingerprints())

    def consult(self, history: History) -> list[str]:
        self._slice_id = history.run.slice
        return [
            f"Corpus {name} is left out: {why}" for name, why in readable_corpora(self._workspace)[1].items()
        ]

    def run(self, folder: Path) -> Outcome:
        plan, game, options = self._plan, self._game, self._options
        place = Path(".cache") / f"recording-{self._slice_id}" / _RECORD_ID
        recording = self._workspace / place
        truth = self._record(recording)
        corpus, found = read_corpus(recording), replay(recording / FRAMES, game, progress=True)
        check = crosscheck(read_capture(recording / CAPTURE), game, progress=True)
        with open_executor(options.workers, options.scheduler) as pool:
            bench = run_bench(
                self._bench, corpus, workspace=self._workspace, executor=pool, fresh=options.fresh
            ).summary

        corpora = readable_corpora(self._workspace)[0]
        others = [each for each in corpora if each.manifest.game == corpus.manifest.game]
        record = Record(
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
            shared=self._shared(corpus, others),
            control_caught=any(self._shared(corpus, [_renamed_part(corpus)]).values()),
            check=Check.of(check, game.content),
            engines=(plan.baseline, plan.candidate),
            bench=bench,
            live=tuple(self._live(each, others) for each in others if each.manifest.provenance == "live"),
        )
        # The workspace's corpora come and go, so the digest covers the rehearsal alone.
        rehearsal = record.model_dump(mode="json", include={"frames", "corpus", "joined", "steps", "check"})
        stamps = {
            "trials_digest": digest([rehearsal, bench.trials_digest]),
            "fingerprints": {**bench.fingerprints, "recording": corpus.manifest.content_hash},
        }
        return Outcome(
            findings(record, None if options.draft else judge_recording(record)),
            record.model_dump(mode="json") | stamps,
            {"played": bench.pairs.played, "reused": bench.pairs.reused},
            headlines(record),
        )

    def _record(self, recording: Path) -> Truth:
        """Each sitting has a connection and a recorder of its own, and ends with a combat."""
        plan, workspace = self._plan, self._workspace
        script = Script(seed=plan.seed, combats=plan.combats, stray=plan.stray)
        truth, ended = Truth(moments(self._game, script)), 0
        shutil.rmtree(recording, ignore_errors=True)
        recorder = Recorder(
            recording.parent,
            recording.name,
            rules=plan.rules if plan.rules in PRESETS else str(workspace / plan.rules),
            content=workspace / plan.content if plan.content else None,
            slice_id=self._slice_id,
        )
        with (
            StandIn(self._game, script, port=0, stream_port=0, pace=0) as stand_in,
            tqdm(desc="Recording", total=plan.combats, unit="combat", disable=None) as bar,
        ):
            for sitting in range(1, plan.sittings + 1):
                frames = open_source(
                    stand_in.url, bar.write, interval=0, follow=False, stop=stand_in.finished
                )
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

    def _shared(self, corpus: Corpus, others: list[Corpus]) -> dict[str, int]:
        return {each.id: len(overlap(corpus, each, self._game).combats) for each in others}

    def _live(self, corpus: Corpus, others: list[Corpus]) -> LiveCorpus:
        shared = self._shared(corpus, [each for each in others if each.manifest.provenance != "live"])
        return LiveCorpus(
            corpus=CorpusFacts.of(corpus.manifest), overlaps=tuple(name for name in shared if shared[name])
        )


def _renamed_part(corpus: Corpus) -> Corpus:
    last = replace(corpus.snapshots[-1], id="other/1", combat="other", tags={})
    return Corpus.of("control", [last], provenance="synthetic")
