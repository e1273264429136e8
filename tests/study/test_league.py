import json
import re
from dataclasses import dataclass, field

import pytest
import toy_game
from pages import unlinked
from toy_game import engine

from aetherjudge.bench.plan import BenchPlan
from aetherjudge.bench.pool import Pool
from aetherjudge.bench.run import run_bench
from aetherjudge.core.catalogue import ENGINES
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import find_corpus, write_corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.io.errors import InputError
from aetherjudge.judge.ledger.events import Look
from aetherjudge.judge.ledger.ledger import Ledger, read_ledger
from aetherjudge.study.league import entrants, play
from aetherjudge.study.league import run as study
from aetherjudge.study.league.points import spread
from aetherjudge.study.league.record import RECORD, read_league

HOME = study.league_folder(toy_game.GAME.name)
TOYS = {"greedy": engine("Greedy"), "solver": engine("Solver"), "dice": engine("Dice")}


@dataclass
class Table:
    """Stands in for a ledger on which these engines were judged."""

    specs: dict = field(default_factory=lambda: dict(TOYS))
    leader: str = "greedy"

    def engines(self, game):
        return self.specs

    def champion(self, surface, game):
        return self.leader

    def production(self, surface, game):
        return self.leader

    def status(self, key, surface, game):
        return {self.leader: "production", "dice": "rejected"}.get(key, "candidate")


@pytest.fixture(scope="module")
def pool():
    with Pool(1) as shared:
        yield shared


@pytest.fixture
def table(monkeypatch):
    ledger = Table()
    monkeypatch.setattr(study, "read_ledger", lambda _: ledger)
    monkeypatch.setattr(entrants, "check_champion", lambda *_: None)
    return ledger


@pytest.fixture
def league(tmp_path, pool, table, warm_workers):
    def run(corpus=None, game=toy_game.GAME, **options):
        return study.run_league(tmp_path, corpus or toy_game.corpus(), game, executor=pool, **options)

    return run


def by_defeats(entrant):
    return entrant.model_copy(update={"gain": entrant.defeats_saved})


def files(workspace):
    paths = (path for path in (workspace / "reports").rglob("*") if path.is_file())
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


def test_its_figures_are_those_of_a_bench_and_the_page_stands_alone(league, tmp_path, pool):
    view = league(seeds=2)
    plan = BenchPlan(TOYS["greedy"], TOYS["solver"], toy_game.GAME, "sampled", 2, measure="strict_wins")
    bench = run_bench(plan, toy_game.corpus(), workspace=tmp_path / "other", executor=pool).summary
    solver, dice = view.league.entrants
    assert (solver.key, dice.key) == ("solver", "dice")
    assert solver.defeats_saved.value == -bench.defeats_delta / 32 > 0
    assert solver.strict_wins == bench.clusters.mean_difference
    assert solver.steps_ratio == bench.cost.total.steps
    assert solver.record.steps / view.league.record.steps == pytest.approx(bench.cost.steps_ratio)
    assert (view.league.record.defeats, view.league.steady) == (bench.defeats.baseline, True)
    assert (dice.steps_ratio, dice.record.steps) == (None, None)
    page = unlinked(tmp_path / HOME / study.REPORT)
    assert page.index("HYPOTHESIS-GENERATING") < page.index("<img")
    assert "toy (synthetic)" in page
    saved = f"solver, the first by that measure, had {100 * solver.defeats_saved.value:.1f} fewer defeats"
    assert page.index("solver, the first by that measure, was ahead by") < page.index("HYPOTHESIS-GENERATING")
    stored = read_league(tmp_path / HOME / RECORD)
    assert stored.league.entrants == view.league.entrants
    in_defeats = stored.league.model_copy(
        update={"measure": "defeats_saved", "entrants": (by_defeats(solver),)}
    )
    assert saved in stored.model_copy(update={"league": in_defeats}).finding
    assert not any("ms" in value.split() for _, value in view.exemplar_rows())
    assert "<td>dice</td><td>rejected</td>" in page
    assert not re.search(r"https?:|<script", page)


def test_a_repeat_touches_no_file_and_only_played_pairs_reproduce(league, tmp_path):
    assert league().comparison.status == "new"
    before = files(tmp_path)
    assert "came from the trial store" in league().exemplar_news()
    assert files(tmp_path) == before
    assert "reproduces the exemplar" in league(fresh=True).exemplar_news()
    assert files(tmp_path)["exemplar.json"] == before["exemplar.json"]


@pytest.mark.usefixtures("undrawn")
def test_it_says_what_moved_and_keeps_other_settings(league, table, tmp_path):
    league(world="exact")
    league()
    patched = GameSpec(toy_game.GAME.name, {"rules": "patched"})
    view = league(game=patched)
    assert (view.comparison.status, view.comparison.moved) == ("replaced", ("rules",))
    assert "What moved: the game's rules. The moves are the same." in view.exemplar_news()
    table.leader = "solver"
    assert league(game=patched).comparison.moved == ("champion", "moves", "steps")
    kept = json.loads((tmp_path / HOME / study.EXEMPLAR).read_text())["exemplars"]
    assert [(each["setting"]["world"], each["champion"]) for each in kept] == [
        ("exact", "greedy"),
        ("sampled", "solver"),
    ]


@pytest.mark.usefixtures("undrawn")
def test_play_that_changed_under_the_same_fingerprints_is_not_the_new_mark(league, tmp_path):
    digest = league().league.record.digest
    path = tmp_path / HOME / study.EXEMPLAR
    path.write_text(text := path.read_text().replace(digest, "0" * 64))
    assert league().comparison.status == "unexplained"
    assert path.read_text() == text
    assert "does NOT reproduce" in (tmp_path / HOME / study.REPORT).read_text()


@pytest.mark.usefixtures("undrawn")
def test_a_failed_champion_or_a_damaged_exemplar_leaves_the_last_files(league, table, tmp_path):
    league()
    before = files(tmp_path)
    table.specs["greedy"] = engine("Faulty", fault="raise", arena=1)
    with pytest.raises(InputError, match=r"the champion, greedy, failed.*out of ideas"):
        league()
    assert files(tmp_path) == before
    damages = {"{": "not valid JSON", "[]": "delete it", '{"format_version": 2}': "upgrade"}
    for text, message in damages.items():
        (tmp_path / HOME / study.EXEMPLAR).write_text(text)
        with pytest.raises(InputError, match=message):
            league()
        assert (tmp_path / HOME / study.EXEMPLAR).read_text() == text


def test_broken_and_lost_engines_are_told_and_stop_nothing(league, table):
    table.specs |= {"broken": engine("Faulty", fault="start"), "gone": EngineSpec("nowhere:Engine")}
    view = league(toy_game.corpus(combats=1), world="exact")
    told = " ".join(view.caveats())
    assert "gone was left out" in told
    assert "broken failed in 2 trials" in told
    assert {each.key for each in view.league.entrants} == {"solver", "dice", "broken"}


@pytest.mark.usefixtures("undrawn")
def test_a_rerankers_zero_losses_are_flagged_in_the_exact_world_only(league, table):
    table.specs["rerank"] = EngineSpec("beam-rerank-v1", {"base": "toy_game:Greedy"})
    assert league(world="exact").by_construction == ["rerank"]
    assert league().by_construction == []


@pytest.mark.usefixtures("undrawn")
def test_a_held_out_corpus_is_spent_only_when_asked_and_playable(league, tmp_path):
    held = Corpus.of("held", toy_game.snapshots(), provenance="synthetic", held_out=True)
    with pytest.raises(InputError, match="--spend"):
        league(held)
    with pytest.raises(InputError, match="seeds is 0"):
        league(held, spend=True, seeds=0)
    assert not read_ledger(tmp_path).events(Look)
    assert not (tmp_path / ".cache/trials").exists()
    league(held, spend=True)
    assert [look.by for look in read_ledger(tmp_path).events(Look)] == ["league"]


@pytest.mark.usefixtures("undrawn")
def test_another_game_has_its_own_champion_measure_words_and_folder(cli, tmp_path, monkeypatch, warm_workers):
    monkeypatch.chdir(tmp_path)
    # The engines that search are slow to start, and prove nothing here.
    monkeypatch.setattr(Ledger, "engines", lambda *_: {"random": EngineSpec("random")})
    write_corpus(
        tmp_path / "corpora/design", toy_game.snapshots(), provenance="synthetic", game="toy_game:Duel"
    )
    command = ("league", "--game", "toy_game:Duel", "--engine", "toy_game:Solver", "--workers", 1)
    refused = cli(*command)
    assert (refused.code, "--champion" in refused.err) == (2, True)
    found = cli(*command, "--champion", "toy_game:Greedy", "--json").json
    assert [each["key"] for each in found["entrants"]] == ["toy_game:Solver", "random"]
    assert [each.name for each in (tmp_path / "reports").iterdir()] == ["league-toy_game-Duel"]
    # A corpus named league is the default, and the index plots the result.
    (tmp_path / "slices").mkdir()
    write_corpus(
        tmp_path / "corpora/league", toy_game.snapshots(), provenance="synthetic", game="toy_game:Duel"
    )
    found = cli(*command, "--champion", "toy_game:Greedy", "--json").json
    assert found["setting"]["corpus"] == "league"
    index = (tmp_path / "reports/index.html").read_text(encoding="utf-8")
    assert ("Strength against cost in toy_game:Duel" in index, index.count("<circle")) == (True, 3)
    page = (tmp_path / found["report"]).read_text()
    assert "Better in score than toy_game:Greedy: toy_game:Solver" in page
    assert ("from 8 games" in page, "combat" in page) == (True, False)


@pytest.mark.usefixtures("undrawn")
def test_a_dear_engine_plays_only_a_part_of_a_large_corpus(league, table, monkeypatch):
    monkeypatch.setattr(play, "_LEAST_CLUSTERS", 2)
    view = league(fresh=True)
    assert {each.key: each.clusters for each in view.league.entrants} == {"solver": 3, "dice": 8}
    assert (view.league.steady, view.league.reused) == (True, 0)
    assert "played only 3 of the games: solver." in view.record.provenance
    del table.specs["dice"]
    alone = league()
    assert (alone.league.entrants[0].clusters, alone.comparison.status) == (8, "reproduced")


@pytest.mark.parametrize(
    ("wanted", "placed"),
    [([1, 5, 9], [1, 5, 9]), ([5, 5, 5], [3, 5, 7]), ([0, 0, 3, 10, 10], [0, 2, 4, 8, 10]), ([], [])],
)
def test_labels_move_only_as_far_as_they_must(wanted, placed):
    assert spread(wanted, 2, 0, 10) == placed


def test_only_a_verdict_replaces_a_champion_and_a_named_engine_must_exist(league):
    with pytest.raises(InputError, match="enter solver with --engine"):
        league(champion="solver")
    with pytest.raises(InputError, match="nowhere"):
        league(entrants=["nowhere:Engine"])


@pytest.mark.slow
def test_the_command_plays_every_registered_engine(cli, tmp_path, monkeypatch, request):
    snapshots = find_corpus("design", request.config.rootpath).snapshots[:2]
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "corpora/design", snapshots, provenance="synthetic")
    found = cli("league", "--seeds", 1, "--workers", 1, "--json").json
    assert {found["champion"], *(each["key"] for each in found["entrants"])} == set(ENGINES) - {
        "beam-generic",
        "beam-thrifty-v1",
    }
    assert (found["champion"], found["exemplar"]["status"]) == ("beam", "new")
    assert "beam matches the exemplar" in cli("league", "--seeds", 1).out
    write_corpus(tmp_path / "corpora/toy", toy_game.snapshots(), provenance="synthetic", game="toy_game:Duel")
    refused = cli("league", "--corpus", "toy")
    assert (refused.code, "outside game" in refused.err) == (2, True)
