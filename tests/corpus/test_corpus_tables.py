"""A corpus is played under the tables that it was made with, by all that play it."""

import json
import shutil
from pathlib import Path

import pytest

from aetherjudge.aethermancer.combat.content import load_content
from aetherjudge.aethermancer.profile import RELEASED_TABLES
from aetherjudge.bench.plan import BenchPlan
from aetherjudge.bench.run import run_bench
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.study.explore.pairs import open_bench
from aetherjudge.study.explore.slices import OpenSlice
from aetherjudge.study.index import staleness
from aetherjudge.study.judging import judge_engine

BENCH = (
    "bench",
    "--baseline",
    "random",
    "--candidate",
    "heuristic-baseline",
    "--corpus",
    "g",
    "--workers",
    1,
)
GENERATE = ("corpus", "generate", "--combats", 1, "--stages", "first")
PAIRED = 'baseline="random"\ncandidate="heuristic-baseline"\nworld="exact"\n[corpora]\ndesign="g"\n'
AUDIT = 'kind="audit"\ncorpus="g"\n[[audits]]\naudit="outcome-telemetry"\n'
MANIFEST = Path("corpora/g/manifest.json")


@pytest.fixture
def own(cli, tmp_path, monkeypatch):
    """The fingerprint of the tables that the corpus `g` is made with."""
    (tmp_path / "ws/slices").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "ws")
    Path("patch").mkdir()
    Path("patch/actions.csv").write_text("name,effects\nBasic Attack,dmg:1:30:target\n")
    assert cli(*GENERATE, "g", "--content", Path("patch").absolute()).code == 0
    return load_content("patch").fingerprint


def forget():
    """Leave only the fingerprint, as the first release did."""
    manifest = json.loads(MANIFEST.read_text())
    shutil.rmtree(MANIFEST.with_name(manifest.pop("tables")))
    MANIFEST.write_text(json.dumps(manifest))


def write_slice(text):
    Path("slices/s.toml").write_text(f'title="t"\nquestion="q"\n{text}')


def test_our_tables_are_listed_as_ours():
    assert load_content().fingerprint in RELEASED_TABLES


def test_the_tables_outlive_their_folder_and_a_move(cli, own, tmp_path, monkeypatch):
    shutil.rmtree("patch")
    monkeypatch.chdir(Path.cwd().rename(tmp_path / "moved"))
    before = find_corpus("g").manifest
    assert str(tmp_path) not in MANIFEST.read_text()
    assert cli(*BENCH, "--json").json["fingerprints"]["content"] == own
    assert cli("corpus", "regenerate", "g").code == 0
    assert find_corpus("g").manifest == before
    plan = BenchPlan(EngineSpec("random"), EngineSpec("heuristic-baseline"))
    assert run_bench(plan, find_corpus("g"), progress=False).summary.fingerprints["content"] == own
    assert judge_engine("heuristic-baseline", "random", "g", world="exact").summary.differs_from_corpus == ()
    assert open_bench("random", "heuristic-baseline", "g").bench.game.content.fingerprint == own


@pytest.mark.parametrize("text", [PAIRED, AUDIT], ids=["paired", "audit"])
def test_a_slice_takes_its_corpus_s_tables(cli, own, text):
    write_slice(text)
    assert cli("slice", "run", "s", "--workers", 1, "--json").code == 0
    assert read_ledger().verdict("s").fingerprints["content"] == own
    assert staleness(Path(), read_ledger(), "s") == ()
    assert cli("verify").code == 0
    assert all(each.plan.game.load().content.fingerprint == own for each in OpenSlice("s", Path()).benches)


@pytest.mark.parametrize("damage", ["forgotten", "edited"])
def test_tables_that_cannot_be_the_same_are_refused(cli, own, damage):
    if damage == "forgotten":
        forget()
    else:
        next(Path("corpora/g").glob("*/actions.csv")).write_text(
            "name,effects\nBasic Attack,dmg:1:9:target\n"
        )
    before = MANIFEST.read_bytes()
    write_slice(PAIRED)
    others = ("corpus regenerate g", "league --corpus g", "corpus check g", "slice run s")
    for command in (BENCH, *(each.split() for each in others)):
        finished = cli(*command)
        assert (finished.code, "content" in finished.err) == (2, True), command
    assert MANIFEST.read_bytes() == before
    assert not read_ledger().entries
    assert cli(*BENCH, "--content", "patch", "--json").json["differs_from_corpus"] == []


def test_corpora_of_different_tables_are_not_played_together(cli, own):
    cli(*GENERATE, "plain")
    assert "different tables" in cli("corpus", "check", "plain", "--against", "g").err
    assert cli("corpus", "distinct", "plain", "g").code == 0


def test_a_slice_that_was_registered_under_our_tables_keeps_them(cli, own):
    forget()
    write_slice(PAIRED)
    with pytest.MonkeyPatch.context() as release:
        release.setattr("aetherjudge.aethermancer.profile.RELEASED_TABLES", {own, *RELEASED_TABLES})
        assert cli("slice", "run", "s", "--workers", 1).code == 0
    assert cli("slice", "run", "s", "--workers", 1, "--json").json["reproduction"]["digest_matches"]
    assert cli("verify").code == 0
