import pytest
import toy_game

from aetherjudge.bench.plan import BenchPlan
from aetherjudge.bench.pool import Pool
from aetherjudge.bench.run import run_bench


@pytest.fixture(scope="session")
def pool():
    with Pool(2) as shared_pool:
        yield shared_pool


@pytest.fixture
def bench(pool, tmp_path):
    """Run a bench of the toy game in an empty workspace: by default, Solver against Greedy."""

    def run(candidate=None, baseline=None, *, corpus=None, executor=pool, fresh=False, **settings):
        engines = baseline or toy_game.engine("Greedy"), candidate or toy_game.engine("Solver")
        plan = BenchPlan(*engines, **{"game": toy_game.GAME} | settings)
        corpus = corpus or toy_game.corpus()
        return run_bench(plan, corpus, workspace=tmp_path, executor=executor, fresh=fresh, progress=False)

    return run
