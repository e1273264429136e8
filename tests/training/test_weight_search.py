import json
import sys

import pytest
import typer
from typer.testing import CliRunner

from aetherjudge.aethermancer.engines.variants import read_tuned
from aetherjudge.aethermancer.engines.weights import POINT, resolve_weights
from aetherjudge.aethermancer.training.weights import (
    DIMENSIONS,
    FREE,
    HELD,
    TuningRecipe,
    WeightBatch,
    play_batch,
    search_weights,
    weights_at,
)
from aetherjudge.cli.train import weights as command
from aetherjudge.io.errors import InputError

TINY = TuningRecipe(seed="test", generations=2, population=6, combats=2, lookahead=1, width=1)
TINY_OPTIONS = ["--generations=1", "--population=6", "--combats=1", "--width=1", "--workers=1"]


@pytest.fixture
def cma():
    return pytest.importorskip("cma")


def train(*arguments):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(app, [*TINY_OPTIONS, *map(str, arguments)], catch_exceptions=False)


def test_the_origin_is_the_beams_own_weights():
    assert resolve_weights(weights_at([0] * DIMENSIONS, {})) == resolve_weights({})


def test_far_from_the_origin_signs_and_held_weights_stay():
    hand, far = resolve_weights({}), resolve_weights(weights_at([900] * DIMENSIONS, {}))
    assert all(far[name] == hand[name] for name in HELD)
    assert all(far[name] / hand[name] > 1 for name in FREE)
    assert far["dot_cap_share"] == POINT


def test_variants_meet_the_same_luck_and_a_victory_outranks_any_defeat():
    rows = [play_batch(WeightBatch("test", n, [{}, {}], TINY.beam, "game", None)) for n in range(10)]
    assert all(first == second for first, second in rows)
    won, lost = ({row[0].grade for row in rows if row[0].won == side} for side in (True, False))
    assert min(won) > max(lost)
    assert min(len(won), len(lost)) > 1


@pytest.mark.slow
def test_the_seed_decides_the_result_and_the_workers_do_not(cma):
    alone = search_weights(TINY)
    assert alone == search_weights(TINY, workers=2)
    assert alone.weights != search_weights(TINY.model_copy(update={"seed": "other"})).weights


def test_it_mends_a_planted_bad_start(cma):
    hoarding = {"aether": 25, "wild_aether": 25}
    changes = {"start": hoarding, "generations": 4, "population": 30, "spread": 0.7, "pull": 0}
    found = search_weights(TINY.model_copy(update=changes)).weights
    rows = [
        play_batch(WeightBatch("unseen", n, [hoarding, found], TINY.beam, "game", None)) for n in range(20)
    ]
    assert found["aether"] < hoarding["aether"] / 2
    assert sum(after.grade - before.grade for before, after in rows) / len(rows) > 0.05


def test_the_command_writes_a_playable_file_and_opens_no_corpus(cma, tmp_path):
    opened, out = [], tmp_path / "mine.json"
    listening = True
    sys.addaudithook(lambda event, args: listening and event == "open" and opened.append(str(args[0])))
    try:
        result = train("--out", out, "--json")
    finally:
        listening = False
    assert any("mine.json" in path for path in opened)
    assert not [path for path in opened if "corpora" in path]
    assert json.loads(result.stdout) == read_tuned(out).model_dump(mode="json")
    assert read_tuned(out).variants == 6


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out=kept.json"], "already exists"),
        (["--out=."], "is a folder"),
        (["--out=kept.json/new.json"], "cannot be written"),
        (["--population=2"], "population"),
        (["--workers=0"], "give 1 or more"),
        ([], "pip install cma"),
    ],
)
def test_what_cannot_work_is_refused_before_the_search(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "cma", None)
    (tmp_path / "kept.json").write_text("mine")
    with pytest.raises(InputError, match=cause):
        train(*arguments)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
