"""Slices on Aethermancer itself: cells with their own rules, open drifts, and the fidelity kind."""

import json
import shutil

import pytest
from pages import unlinked
from toy_slices import CHECKOUT, read_results

from aetherjudge import open_report
from aetherjudge.aethermancer.combat.content import load_content
from aetherjudge.aethermancer.combat.rules import Ruleset, load_rules
from aetherjudge.aethermancer.corpora.generator import CorpusRecipe, write_generated
from aetherjudge.aethermancer.fidelity.capture import Capture, read_capture, write_capture
from aetherjudge.aethermancer.fidelity.open_drifts import FILE, open_mechanics
from aetherjudge.aethermancer.fidelity.standin import standin_capture
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.games import GameSpec
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.study.game import game_spec
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.paired.record import CellVerdict, Results
from aetherjudge.study.paired.sensitivity import survival
from aetherjudge.study.run import run_slice
from aetherjudge.study.slices import read_slice

PAIRED = """
baseline = "heuristic-baseline"
candidate = "beam"
world = "exact"
corpora.design = "design"
criteria.measure = "strict_wins"
"""
FIDELITY = 'kind = "fidelity"\n'
FAULT = "before = { shielded_damage_corrupts = true }\n"
STANDIN = 'standin = { seed = "a", rounds = 30 }\n'
CAPTURE = 'capture = "mine.jsonl"\n'


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    shutil.copytree(CHECKOUT / "notebooks", folder / "notebooks")
    (folder / "slices").mkdir()
    write_generated(
        folder / "corpora/design", CorpusRecipe(seed="test", combats=6, stages="early"), GameSpec()
    )
    frames = standin_capture(Aethermancer(), "a", 30).frames
    # Marked as live only to reach the paths that a player's capture takes.
    live = (frame.model_copy(update={"provenance": "live"}) for frame in frames)
    write_capture(folder / "mine.jsonl", Capture.of("mine", live))
    return folder


@pytest.fixture
def run(template, tmp_path):
    shutil.copytree(template, tmp_path, dirs_exist_ok=True)

    def run(text, **options):
        name = digest(text)[:8]
        (tmp_path / f"slices/{name}.toml").write_text(f'title = "T"\nquestion = "Q?"\n{text}')
        return run_slice(tmp_path, name, RunOptions(workers=1, **options))

    return run


def verdict(finished):
    return [finished.record["verdict"], *finished.record["tags"]]


def test_the_shipped_sensitivity_slice_flips_every_assumed_rule_alone():
    switches = list(Ruleset.model_fields)
    assumed = switches[switches.index("enemy_hp_percent") : switches.index("shielded_damage_corrupts")]
    # The slice was closed while this one still counted as sourced.
    assumed.remove("kill_interrupts")
    game, paper, *cells = read_slice(CHECKOUT, "sensitivity").plan.cells
    assert (game.rules, paper.rules) == (None, "paper")
    flipped = [list(game_spec(CHECKOUT, variant=cell.rules).options["rules"]) for cell in cells]
    assert sorted(flipped) == sorted([name] for name in (*assumed, "enemy_hp_percent", "enemy_poise_percent"))


@pytest.mark.slow
def test_cells_play_under_their_own_rules_with_files_found_from_the_workspace(run, tmp_path):
    (tmp_path / "patch").mkdir()
    (tmp_path / "patch/actions.csv").write_text("name,effects\nIce Smash,dmg:3:4:target\n")
    (tmp_path / "mine.toml").write_text("aging_rate = 2\n")
    finished = run(f"""{PAIRED}
notebooks = ["sensitivity"]
rules = "mine.toml"
content = "patch"
reference = "own"
cells = [
    {{ name = "own" }},
    {{ name = "paper", rules = "paper" }},
    {{ name = "idle", rules = {{ dearest_action_first = false }} }},
]""")
    record, page = finished.record, unlinked(finished.report)
    rules = ({"aging_rate": 2}, "paper", {"aging_rate": 2, "dearest_action_first": False})
    stamps = [each["fingerprints"] for each in record["results"]]
    assert [each["rules"] for each in stamps] == [load_rules(each).fingerprint for each in rules]
    assert {each["content"] for each in stamps} == {load_content(tmp_path / "patch").fingerprint}
    assert "No trial changed under idle:" in record["survival"]
    assert record["survival"] in page
    assert "made with other rules and content" in page
    assert str(tmp_path) not in page + json.dumps(record)

    results = read_results(finished.report.parent)
    for own, paper, opening in (
        ("SERIOUS_SIGNAL", "SERIOUS_SIGNAL", "The result survives."),
        ("SERIOUS_SIGNAL", "REJECT", "The result does not survive"),
        ("REJECT", "REJECT", "The reference does not pass"),
    ):
        said = {"own": own, "paper": paper, "idle": own}
        verdicts = {name: CellVerdict(verdict=each, tags=(), reasons=()) for name, each in said.items()}
        told = survival(
            Results(results.record.model_copy(update={"cell_verdicts": verdicts}), results.trials)
        )
        assert told.startswith(opening)
        assert f"in {int(own == paper)} of the 1 variant that" in told


def test_a_result_is_judged_again_without_the_snapshots_that_open_drifts_make_suspect(run, tmp_path):
    def with_open(mechanic):
        about = {"severity": "P1", "frames": 1, "capture": "c", "capture_digest": "d", "provenance": "live"}
        (tmp_path / FILE).write_text(json.dumps({"drifts": [{"mechanic": mechanic, **about}]}))
        return run(PAIRED)

    notes = ["NON_PROMOTABLE_COST", "FEW_CLUSTERS"]
    assert verdict(run(PAIRED)) == ["SERIOUS_SIGNAL", *notes]
    some = with_open("glory")
    snapshots = some.record["corpora"]["design"]["snapshots"]
    assert 0 < len(some.record["suspects"]["design"]) < snapshots
    assert verdict(some) == ["SERIOUS_SIGNAL", *notes]
    assert "today" not in some.record
    every = with_open("damage")
    assert verdict(every) == ["SERIOUS_SIGNAL", *notes]
    assert every.record["today"] == {"verdict": "INCONCLUSIVE", "tags": ["OPEN_DRIFT", *notes]}
    assert verdict(run(f"{PAIRED}# Another slice.")) == ["INCONCLUSIVE", "OPEN_DRIFT", *notes]
    assert f"{snapshots} of {snapshots} snapshots in design suspect" in unlinked(every.report)


@pytest.mark.slow
@pytest.mark.soak
def test_a_planted_fault_is_found_closed_and_benched(run, tmp_path):
    text = f"""{FIDELITY}{FAULT}{STANDIN}notebooks = ["drift"]
[bench]
baseline = "heuristic-baseline"
candidate = "beam"
corpus = "design"
published.after.cost_ratio = 5.19
"""
    finished = run(text)
    before, after = finished.record["checks"].values()
    assert verdict(finished) == ["DRIFT", "P1", "CLOSED"]
    assert (before["mechanics"][0]["mechanic"], after["verdict"]) == ("corruption", "EXONERATE")
    assert finished.record["cleared"] == len(before["drifts"])
    assert [each["differs_from_corpus"] for each in finished.record["bench"]["results"].values()] == [
        ["rules"],
        [],
    ]
    page = finished.report.read_text(encoding="utf-8")
    for words in ("stand-in", "Fidelity to the real game is unmeasured", "5.19×", "aetherjudge crosscheck"):
        assert words in page
    assert page.count("<img") == 4
    assert open_mechanics(tmp_path) == ()
    assert run(text).report.read_text(encoding="utf-8") == page


@pytest.mark.parametrize("notebooks", [[], pytest.param(["drift"], marks=pytest.mark.slow)], ids=str)
def test_a_users_capture_opens_a_drift_and_a_fix_closes_it(run, tmp_path, notebooks):
    (tmp_path / "wrong.toml").write_text("shielded_damage_corrupts = true\n")
    wrong = f'{FIDELITY}{CAPTURE}rules = "wrong.toml"\n'
    assert (verdict(run(wrong, draft=True)), open_mechanics(tmp_path)) == ([None], ())
    opened = run(f"{wrong}notebooks = {notebooks}")
    assert verdict(opened) == ["DRIFT", "P1", "OPEN"]
    drifts = opened.record["checks"]["as it stands"]["drifts"]
    assert set(open_mechanics(tmp_path)) == {each["mechanic"] for each in drifts}
    assert verdict(run(wrong + "before = { round_cap = 40 }")) == ["DRIFT", "P1", "OPEN"]
    assert verdict(run(FIDELITY + CAPTURE + FAULT)) == ["DRIFT", "P1", "CLOSED"]
    assert open_mechanics(tmp_path) == ()
    assert verdict(run(FIDELITY + CAPTURE)) == ["OK", "EXONERATE"]


def test_with_hidden_perks_a_fix_closes_a_drift_but_nothing_is_exonerated(run, tmp_path):
    def capture(provenance):
        hidden = {"provenance": provenance, "unobserved": ("perks",)}
        frames = (each.model_copy(update=hidden) for each in standin_capture(Aethermancer(), "a", 30).frames)
        write_capture(tmp_path / "mine.jsonl", Capture.of("mine", frames))

    capture("stand-in")
    assert verdict(run(FIDELITY + CAPTURE + "before = { aging_rate = 2 }")) == ["DRIFT", "P1", "CLOSED"]
    capture("live")
    clean = run(FIDELITY + CAPTURE)
    assert verdict(clean) == ["INCONCLUSIVE"]
    assert "hides perks" in clean.record["reasons"][0]


def test_the_checked_frames_say_what_the_fix_changes_and_can_be_made_again(run, tmp_path):
    frames = standin_capture(Aethermancer(), "slice-16a", 12).frames
    write_capture(tmp_path / "mine.jsonl", Capture.of("mine", frames))
    finished = run(FIDELITY + CAPTURE + FAULT)
    folder, drifts = finished.report.parent, finished.record["checks"]["before"]["drifts"]
    assert f"fails to reproduce {len(drifts)} of" in finished.record["finding"]
    whole = open_report(folder).frame("checks")
    drifting = whole.filter(status="drifts")
    assert drifting["line"].to_list() == sorted(each["line"] for each in drifts) != []
    assert {tuple(each) for each in drifting["fix_changes"]} == {("corruption",)}

    (folder / "checks.parquet").unlink()
    report = open_report(folder, sample=2)
    assert report.frame("checks").equals(whole.filter(whole["line"] <= 2))
    assert "2 of 12 frames" in report.sampling
    write_capture(tmp_path / "mine.jsonl", Capture.of("mine", frames[:11]))
    with pytest.raises(InputError, match="changed since its report"):
        open_report(folder).frame("checks")


def test_a_capture_that_goes_largely_unjudged_exonerates_nothing(run, tmp_path):
    frames = read_capture(tmp_path / "mine.jsonl").frames
    blind = [frame.model_copy(update={"moves": None}) for frame in frames[:5]]
    write_capture(tmp_path / "mine.jsonl", Capture.of("mine", [*blind, *frames[5:]]))
    assert verdict(run(FIDELITY + CAPTURE)) == ["INCONCLUSIVE"]


@pytest.mark.slow
def test_a_fault_that_the_capture_never_meets_is_no_drift(run):
    finished = run(FIDELITY + STANDIN + 'before = { round_cap = 40 }\nnotebooks = ["drift"]')
    assert (verdict(finished), finished.record["closed"]) == (["INCONCLUSIVE"], None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PAIRED + 'content = "ptach"', "content: .*ptach is no folder"),
        (PAIRED + 'rules = "mien.toml"', "mien.toml'?: no such preset or file"),
        (PAIRED + 'cells = [{ name = "a", rules = { agin_rate = 2 } }]', "cell a: rules: agin_rate: no such"),
        (FIDELITY + FAULT, "either `capture`"),
        (FIDELITY + STANDIN + CAPTURE, "either `capture`"),
        (FIDELITY + STANDIN, "checked against itself"),
        (FIDELITY + STANDIN + 'before = "game"', "the slice's own rules"),
        (FIDELITY + STANDIN + "before = { burn = 1 }", "before: rules: burn: no such"),
        (FIDELITY + 'capture = "mien.jsonl"', "mien.jsonl: cannot be read"),
        (
            FIDELITY
            + STANDIN
            + FAULT
            + 'bench = { baseline = "beam", candidate = "bem", corpus = "design" }',
            "bem",
        ),
    ],
)
def test_a_mistake_is_named_before_anything_runs(run, tmp_path, text, message):
    with pytest.raises(InputError, match=rf"\.toml: .*{message}"):
        run(text)
    assert not (tmp_path / "reports").exists()
