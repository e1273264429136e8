"""What the first release stored opens whole. If one of these fails, mend the reader, never the file."""

import csv
from pathlib import Path

import pytest
from toy_slices import read_results

from aetherjudge import Aethermancer, GameSpec, find_corpus, open_slice, open_source, read_state
from aetherjudge.aethermancer.combat.content import load_content
from aetherjudge.aethermancer.combat.rules import load_rules
from aetherjudge.aethermancer.distill.chunks import Chunk
from aetherjudge.aethermancer.distill.export import CandidateRow
from aetherjudge.aethermancer.distill.labels import RowLabels
from aetherjudge.aethermancer.distill.slices import record as distilled
from aetherjudge.aethermancer.distill.slices.stage import StageContext, read_lines
from aetherjudge.aethermancer.engines.value.network import read_net
from aetherjudge.aethermancer.engines.variants import read_tuned
from aetherjudge.aethermancer.fidelity.capture import read_capture
from aetherjudge.aethermancer.fidelity.open_drifts import open_drifts
from aetherjudge.aethermancer.fidelity.slice.record import FidelityRecord
from aetherjudge.aethermancer.live.recording.folder import RecordingSettings, settle
from aetherjudge.aethermancer.live.recording.recorder import Recorder, reconcile
from aetherjudge.aethermancer.live.recording_slice.record import RecordingRecord
from aetherjudge.aethermancer.speed.results import Speed
from aetherjudge.aethermancer.training.value import read_experience
from aetherjudge.bench.pairs import trials_digest
from aetherjudge.bench.store import TrialStore
from aetherjudge.io.tables import read_table
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.report.folder import last_verdict, read_parquet
from aetherjudge.study.calibration.record import CalibrationRecord
from aetherjudge.study.ceiling.record import Ceiling
from aetherjudge.study.compare.record import ComparisonRecord
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.league.exemplar import read_exemplars
from aetherjudge.study.lookup import read_engine_file
from aetherjudge.study.paired.record import PairedRecord
from aetherjudge.study.paired.story import one_pair
from aetherjudge.study.slices import read_slice
from aetherjudge.study.verify import verify

pytestmark = pytest.mark.usefixtures("v1")
HERE = Path()


@pytest.mark.parametrize(
    ("name", "provenance", "snapshots", "content_hash", "first_ally"),
    [
        ("design", "synthetic", 8, "6ccd317ae425", "Jotunn"),
        ("unseen", "synthetic", 9, "a458d7d5c9b4", "Minokawa"),
        ("imported", "imported", 1, "d888d72d7aab", "Cherufe"),
        ("recorded", "stand-in", 1, "c7e21ed366e8", "Cherufe"),
    ],
)
def test_a_corpus(name, provenance, snapshots, content_hash, first_ally):
    corpus, game = find_corpus(name), Aethermancer()
    about = corpus.manifest
    assert (about.provenance, about.content_hash[:12]) == (provenance, content_hash)
    assert about.held_out == (name == "unseen")
    states = [game.decode(each.state) for each in corpus.snapshots]
    assert (len(states), states[0].view().allies[0].name) == (snapshots, first_ally)
    assert [game.encode(state) for state in states] == [each.state for each in corpus.snapshots]


@pytest.mark.parametrize(("name", "game"), [("tiles", "spiel:2048"), ("discs", "spiel:connect_four")])
def test_a_corpus_of_another_game(name, game):
    corpus = find_corpus(name)
    assert (corpus.manifest.game, corpus.manifest.recipe["combats"]) == (game, 1)
    pytest.importorskip("pyspiel")
    loaded, (snapshot,) = GameSpec(game).load(), corpus.snapshots
    assert loaded.encode(loaded.decode(snapshot.state)) == snapshot.state


def test_the_ledger_verifies_with_every_plan_corpus_and_report():
    verified, ledger = verify(HERE), read_ledger()
    assert {each.breaches for each in verified.checks} == {()}
    assert (verified.entries, verified.open_signals) == (39, ("results",))
    assert ledger.entries[-1].hash.startswith("1fc28a7f9952")
    assert ledger.status("older", "bench", "results") == "rejected"
    assert ledger.superseded("first-audit").by == "audit"
    assert [(each.key, each.flag, each.value) for each in ledger.frozen()] == [("beam", "lookahead", 3)]
    assert "beats chance" in read_slice(HERE, "paired").notes


# For each kind of slice: the reader of its own part of verdict.json, a question, and its answer.
VERDICTS = {
    "paired": (PairedRecord, lambda it: [each.raw.wins for each in it.results], [2, 1, 0]),
    "results": (ComparisonRecord, lambda it: it.results[0].raw.wins, 19),
    "fidelity": (FidelityRecord, lambda it: it.fix["shielded_damage_corrupts"], (True, False)),
    "recording": (RecordingRecord, lambda it: (it.frames, it.corpus.snapshots), (32, 11)),
    "calibration": (CalibrationRecord, lambda it: (len(it.cases), it.cases[0].studies), (11, 2)),
    "ceiling": (Ceiling, lambda it: it.axes[0].readings[0].measured.value, 0.375),
    "export": (distilled.ExportRecord, lambda it: (it.top_k, it.corpus.rows), (2, 8)),
    "labels": (distilled.LabelsRecord, lambda it: it.stable, True),
    "students": (distilled.Students, lambda it: (it.training_rows, len(it.cells)), (5, 12)),
    "curve": (distilled.Curve, lambda it: (it.training_rows, len(it.cells)), (6, 6)),
}


@pytest.mark.parametrize("kind", [*VERDICTS, "audit", "disposition", "transfer"])
def test_a_slice_and_its_verdict(kind):
    opened, closed = open_slice(kind), read_ledger().verdict(kind)
    assert (opened.plan.kind, opened.plan.title) == (kind, f"A slice named {kind}")
    assert (opened.verdict.verdict, opened.verdict.tags) == (closed.verdict, closed.tags)
    if kind in VERDICTS:
        reader, question, answer = VERDICTS[kind]
        record = reader.read(f"reports/slice-{kind}")
        assert question(record) == answer


def test_trials_a_story_and_an_executed_notebook():
    results = read_results("reports/slice-paired")
    assert [trials_digest(results.pairs(each)) for each in results.record.results] == [
        each.trials_digest for each in results.record.results
    ]
    assert results.trials.height == 26
    assert "Snapshot unseen-003/3" in one_pair(results, "reports/slice-paired")
    assert open_slice("paired").figures["A dot"].data.startswith(b"\x89PNG")


def test_the_frames_of_other_kinds():
    assert open_slice("audit").frame()["disagree"].sum() == 3
    assert open_slice("fidelity").frame("before").height == 8
    assert not list(Path(".cache/trials").glob("*/*"))[1:], "the stored pairs were played again"
    folder = Path("reports/slice-calibration")
    stated = last_verdict(folder)["bench"]["summary"]["trials_digest"]
    assert trials_digest(read_parquet(folder / "trials.parquet")) == stated


def test_candidates_and_labels():
    stage, closed = (
        StageContext.of(read_slice(HERE, "labels").plan, HERE, RunOptions()),
        read_ledger().verdict,
    )
    rows = read_lines(stage, "export", "candidates.jsonl", CandidateRow, closed("export").trials_digest)
    labels = read_lines(stage, "labels", "labels.jsonl", RowLabels, closed("labels").trials_digest)
    assert (len(rows), [each.score for each in rows[0].candidates]) == (8, [43319, 41108])
    assert (len(labels), labels[0].grades) == (8, (2, 0))


def test_a_league_a_comparison_and_a_benchmark():
    (exemplar,) = read_exemplars(Path("reports/league/exemplar.json"))
    assert (exemplar.champion, exemplar.setting.world, exemplar.record.steps) == ("beam", "exact", 2181)
    assert read_table("clusters.csv", ["wins"]).numbers("wins").sum() == 19
    speed = Speed.read("reports/speed")
    assert (speed.quick, round(speed.ratios.two_workers_vs_one, 3)) == (True, 0.882)


def test_a_recording_is_read_rebuilt_and_added_to():
    folder = Path("corpora/recorded")
    frames = list(open_source(str(folder / "frames.jsonl"), pytest.fail, follow=False))
    assert [(each.provenance, bool(each.state)) for each in frames] == [("stand-in", n > 0) for n in range(3)]
    assert settle(folder, None, None) == RecordingSettings(rules="game", held_out=False)
    assert read_capture(folder / "capture.jsonl").frames[0].moves == ("Ravager:Basic Attack:Ammit",)
    assert load_content(folder / "observed").actions["Flurry"].enemy_effects.startswith("dmg:3:10:")
    sighting = next(csv.DictReader((folder / "sightings.csv").read_text("utf-8-sig").splitlines()))
    assert (sighting["format_version"], sighting["name"], sighting["max_hp"]) == ("1", "Cherufe", "44")
    summary = reconcile(folder)
    assert (summary.frames, summary.snapshots, summary.damaged_lines) == (3, 1, ())
    with Recorder("corpora", "recorded") as recorder:
        assert recorder.append(frames[0]) == 4


def test_a_capture_and_the_drift_that_it_opened():
    capture, (drift,) = read_capture(Path("capture.jsonl")), open_drifts(HERE)
    assert [[each.hp for each in frame.next.enemies] for frame in capture.frames] == [[74, 69], [68, 69]]
    assert (drift.mechanic, drift.severity) == ("action Toxic Slash", "P1")
    assert drift.capture_digest == capture.digest


def test_a_state_that_play_printed():
    allies = read_state(Path("state.json"), load_content()).combat.allies
    assert [(each.name, each.turns_left) for each in allies] == [("Cherufe", 0), ("Ravager", 1), ("Naga", 1)]


def test_a_network_and_tuned_weights():
    net, tuned = read_net("value.json"), read_tuned(Path("weights.json"))
    assert (net.record()["second_bias"], net.history[0]["positions"]) == (-4844, 13)
    assert (tuned.weights["victory"], tuned.fitness) == (111.49, (0.183,))


def test_files_written_by_hand():
    rules, content = load_rules("rules.toml"), load_content("content")
    assert (rules.enemy_hp_percent, rules.shield_absorbs_burn) == (125, False)
    parameters = {"widths": [16, 8], "weights": {"ally_hp": 2.0}}
    assert read_engine_file(Path("engine.toml"), {}) == ("beam", parameters)
    assert content.actions["Ice Smash"].effects == "dmg:3:4:target"
    assert content.actions["Sleet"].cost_water == 2
    assert content.monsters["My Jotunn"].signature_trait == "Rime Wind"
    assert content.traits["My Accelerated Generation"].rules.endswith("gen:wild:1:self")
    assert content.minions["My earth_lance"].essence == 4
    assert content.artifacts["My Aethermancer Whip"].charges == 2
    assert content.reset_actions["aether"].effects == "gen:random:4:self"


def test_the_caches():
    key = "2fc2e3cf7f8dbbdca293d9c9777c2992"
    trial = TrialStore(next(Path(".cache/trials").iterdir())).load({key})[key]["baseline"]
    assert (trial.outcome, trial.steps, trial.moves[0][1]) == ("victory", 2181, "Nixe:Restore:Warden")
    key = "d45b7c9c8b805d0e484c6f23d33a4dba68ddf7e434bdcefea1af830461c8ad25"
    graded = Chunk(find_corpus("design"), 2, key, Path(".cache/distill")).read()
    assert (len(graded), graded[0].snapshot.id, graded[0].grades) == (6, "more-1-001/1", (2, 2))
    assert read_experience(next(Path(".cache/training").iterdir())).features.shape == (13, 92)
