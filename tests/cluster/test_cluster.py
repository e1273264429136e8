"""A real scheduler and real worker processes on loopback. The workers share no folder with the tests."""

import importlib.util
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import toy_game
from toy_slices import CHECKOUT, workspace, write_slice

from aetherjudge.bench.collect import STORE
from aetherjudge.bench.dispatch import open_executor
from aetherjudge.bench.executor import Job, Task
from aetherjudge.bench.identity import identify
from aetherjudge.bench.plan import SIDES, BenchPlan
from aetherjudge.bench.pool import Pool
from aetherjudge.bench.run import run_bench
from aetherjudge.bench.sources import source_digests
from aetherjudge.core.corpus.storage import write_corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.core.protocol import Decision
from aetherjudge.io.errors import InputError

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")

# The worker alone, since the command also opens a port for its dashboard and starts a nanny.
WORKER = """
import asyncio, os, sys, distributed
if sys.argv[2] == "alien":
    # It claims another Python, and dies of any code that it is sent, as such a worker would.
    distributed.Worker.versions = lambda *_, **__: {"host": {"python": "3.99.0.final.0"}}
    distributed.Worker.run = distributed.Worker.execute = lambda *_, **__: os._exit(1)
async def main():
    async with distributed.Worker(
        sys.argv[1], name=sys.argv[2], nthreads=int(sys.argv[3]), host="127.0.0.1", port=0, dashboard=False,
        dashboard_address="127.0.0.1:0", local_directory="scratch", memory_limit=0, death_timeout=60,
    ) as worker:
        await worker.finished()
asyncio.run(main())
"""


def until(condition):
    end = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.05)


def scheduler():
    return distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", scheduler_port=0, dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )  # fmt: skip


class Farm:
    def __init__(self, cluster, folder):
        self.cluster, self.address, self.folder, self.processes = (
            cluster,
            cluster.scheduler_address,
            folder,
            {},
        )

    def names(self):
        return {worker.name for worker in list(self.cluster.scheduler.workers.values())}

    def home(self, name):
        (self.folder / name).mkdir(exist_ok=True)
        return self.folder / name

    def start(self, *names, threads=1):
        for name in names:
            if not (self.home(name) / "toy_game.py").exists():
                shutil.copy(toy_game.__file__, self.home(name))
            command = [sys.executable, "-c", WORKER, self.address, name, str(threads)]
            self.processes[name] = subprocess.Popen(command, cwd=self.home(name))
        until(lambda: self.names() >= set(names))

    def kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()
        until(lambda: name not in self.names())

    def busy(self):
        with distributed.Client(self.address, set_as_default=False) as client:
            return any(client.run(lambda dask_worker: dask_worker.state.executing_count).values())


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    with scheduler() as cluster:
        farm = Farm(cluster, tmp_path_factory.mktemp("workers"))
        try:
            farm.start("one", "two")
            yield farm
        finally:
            for name in list(farm.processes):
                farm.kill(name)


@pytest.fixture(scope="module")
def cluster(farm):
    with open_executor(scheduler=farm.address) as executor:
        yield executor


@pytest.fixture(scope="module")
def pool():
    with Pool(1) as executor:
        yield executor


@pytest.fixture
def bench(tmp_path):
    def run(executor, candidate=None, **settings):
        engines = toy_game.engine("Greedy"), candidate or toy_game.engine("Solver")
        plan = BenchPlan(*engines, toy_game.GAME, **settings)
        return run_bench(
            plan, toy_game.corpus(), workspace=tmp_path, executor=executor, fresh=True, progress=False
        )

    return run


class Meddling:
    """Passes pairs on, and does something once the first has come."""

    def __init__(self, executor, act):
        self.executor, self.act, self.keys = executor, act, []

    def play(self, jobs, tasks, deadline):
        with closing(self.executor.play(jobs, tasks, deadline)) as pairs:
            for task, trials in pairs:
                self.keys.append(task.key)
                yield task, trials
                if len(self.keys) == 1:
                    self.act()


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_digest_is_the_local_one(bench, cluster, pool):
    there, here = (bench(each, toy_game.engine("Dice"), world="sampled").summary for each in (cluster, pool))
    assert there.pairs.played == 128
    assert there.trials_digest == here.trials_digest


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("raise", "raised"), ("exit", "died"), ("hang", "overran"), ("start", "never_started")],
)
@pytest.mark.slow
def test_a_faulty_engine_loses_its_pair_and_harms_no_worker(bench, farm, cluster, fault, cause):
    seconds = 3 if fault == "hang" else 60
    result = bench(cluster, toy_game.engine("Faulty", fault=fault, arena=1), limit=3, trial_seconds=seconds)
    others = cause if fault == "start" else None
    assert result.pairs["candidate_failure"].to_list() == [others, others, cause]
    assert result.pairs["baseline_failure"].null_count() == 3
    assert farm.names() == {"one", "two"}


@pytest.mark.slow
def test_a_deadline_ends_the_pairs_in_play(bench, farm, cluster):
    assert bench(cluster, toy_game.engine("Faulty", fault="hang"), budget_seconds=1.5).summary.timed_out
    until(lambda: not farm.busy())
    assert bench(cluster).summary.pairs.finished == 16


@pytest.mark.slow
def test_ctrl_c_keeps_what_finished_and_drops_the_rest(bench, farm, cluster, tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bench(Meddling(cluster, interrupt), toy_game.engine("Steady", pause=0.02))
    until(lambda: not farm.cluster.scheduler.tasks)
    assert sum(path.read_text().count('"key"') for path in (tmp_path / STORE).rglob("*.jsonl")) == 1


@pytest.mark.slow
def test_a_worker_killed_in_mid_run_changes_nothing(bench, farm, cluster, pool):
    # The engine hangs once wherever it finds no marker, so "two" is sure to die with a pair in play.
    (farm.home("one") / "marker").touch()
    orphans = []

    def kill():
        until((farm.home("two") / "marker").exists)
        orphans.extend(psutil.Process(farm.processes["two"].pid).children())
        farm.kill("two")

    meddling = Meddling(cluster, kill)
    try:
        there = bench(meddling, toy_game.engine("Faulty", fault="hang", marker="marker")).summary
    finally:
        if "two" not in farm.processes:
            farm.start("two", threads=2)
    assert there.trials_digest == bench(pool, toy_game.engine("Greedy")).summary.trials_digest
    assert len(meddling.keys) == len(set(meddling.keys)) == 16
    assert orphans
    until(lambda: all(map(gone, orphans)))


@pytest.mark.slow
def test_a_slice_gets_the_local_digest(farm, cli, tmp_path, monkeypatch):
    write_slice(workspace(tmp_path), "1", ('[[cells]]\nname = "three"\nparameters = { top_k = 3', "# "))
    monkeypatch.chdir(tmp_path)
    here = cli("slice", "run", "1", "--workers", 1, "--json").json
    monkeypatch.setattr(Pool, "play", None)
    there = cli("slice", "run", "1", "--fresh", "--scheduler", farm.address, "--json").json
    assert there["work"] == {"played": 288, "reused": 0}
    assert there["trials_digest"] == here["trials_digest"]
    assert there["reproduction"]["reproduced"]


@pytest.mark.slow
@pytest.mark.soak
def test_a_replay_stops_at_the_same_look_as_it_does_locally(farm, cli, tmp_path, monkeypatch):
    found = []
    for place, option in (("here", ("--workers", 1)), ("there", ("--scheduler", farm.address))):
        folder, criteria = (
            workspace(tmp_path / place),
            'cost_gate = 50\ncost_unit = "steps"\nmeasure = "defeats_saved"',
        )
        write_corpus(
            folder / "corpora/large", toy_game.snapshots(260, 1, 100), provenance="synthetic", held_out=True
        )
        write_slice(folder, "1", ('= "independent"\n\n', '= "large"\n\n'), ('rule = "paper"', criteria))
        monkeypatch.chdir(folder)
        record = cli("slice", "run", "1", *option, "--json").json
        found.append((record["looks"], record["trials_digest"], record["verdict"]))
    assert found[0] == found[1]
    assert found[0][0]["stop"]


@pytest.mark.slow
def test_rules_and_content_travel_with_the_job(farm, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine").mkdir()
    Path("mine/monsters.csv").write_text("name,signature_trait\nJotunn,Scorched Earth\n")
    Path("rules.toml").write_text("bleed_damage = 3\n")
    command = ["bench", "--baseline", "heuristic-baseline", "--candidate", "random", "--limit", 2, "--json"]
    command += ["--corpus", CHECKOUT / "corpora/design", "--rules", "rules.toml", "--content", "mine"]
    here = cli(*command, "--workers", 1).json
    monkeypatch.setattr(Pool, "play", None)
    there = cli(*command, "--fresh", "--scheduler", farm.address).json
    assert set(there["differs_from_corpus"]) == {"rules", "content"}
    assert (there["trials_digest"], there["errors"]) == (here["trials_digest"], [])
    assert list(farm.folder.rglob("content/monsters.csv"))


@pytest.mark.slow
def test_an_engine_that_no_worker_can_import_travels_by_value(bench, cluster, pool):
    class Striker:
        def __init__(self, game, rng):
            self.move = "strike"

        def decide(self, state):
            return Decision((self.move,), 1)

    there, here = (bench(each, EngineSpec(Striker)) for each in (cluster, pool))
    assert there.pairs["candidate_failure"].null_count() == 16
    assert there.summary.trials_digest == here.summary.trials_digest


@pytest.mark.slow
def test_another_version_of_open_spiel_is_refused(cluster, monkeypatch):
    pytest.importorskip("pyspiel")
    plan = BenchPlan(EngineSpec("random"), EngineSpec("random"), GameSpec("spiel:tic_tac_toe"))
    engines = dict.fromkeys(SIDES, identify(plan.baseline, plan.game))
    job = Job(plan, plan.game.load().fingerprints(), source_digests([]), engines)
    task = Task("key", "never played", {}, 0, dict.fromkeys(SIDES, 0), SIDES)
    monkeypatch.setattr("importlib.metadata.version", lambda _: "0.1")
    with pytest.raises(InputError, match=r"differs in open_spiel, .*here it is version 0\.1"):
        list(cluster.play([job], [task], None))


@contextmanager
def edited(path, more):
    was = path.read_bytes()
    path.write_bytes(was + more)
    try:
        yield
    finally:
        path.write_bytes(was)


@pytest.mark.slow
def test_another_version_of_a_module_is_refused_by_name(bench, farm, cluster, tmp_path):
    refusal = r"worker two \(tcp://127.* another version of the module toy_game.*copy this one"
    with (
        edited(farm.home("two") / "toy_game.py", b"ROUND_CAP = 2\n"),
        pytest.raises(InputError, match=refusal),
    ):
        bench(cluster)
    assert not any(path.stat().st_size for path in (tmp_path / STORE).rglob("*.jsonl"))


@pytest.mark.slow
def test_a_missing_module_or_data_file_is_no_defeat_of_the_engine(
    bench, farm, cluster, tmp_path, monkeypatch
):
    module = tmp_path / "weighted.py"
    module.write_text(
        "from toy_game import Dice\n"
        "def make(game, rng):\n    open('weights').close()\n    return Dice(game, rng)"
    )
    (tmp_path / "weights").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=r"worker one .* lacks the module weighted; install it"):
        bench(cluster, EngineSpec("weighted:make"))
    for name in farm.processes:
        shutil.copy(module, farm.home(name))
    with pytest.raises(InputError, match=r"refused: .* candidate, which there does not start: .*weights"):
        bench(cluster, EngineSpec("weighted:make"))


@pytest.mark.slow
def test_a_worker_with_other_code_is_refused_in_mid_run_and_before_a_slice_is_registered(
    bench, farm, cluster, cli, tmp_path, monkeypatch
):
    copy = farm.home("odd") / "aetherjudge"
    shutil.copytree(CHECKOUT / "aetherjudge", copy)
    meddling = Meddling(cluster, lambda: farm.start("odd"))
    refusal = "worker odd .* other AetherJudge playing code or shipped content; install this version"
    try:
        with edited(
            copy / "bench/trial.py", b"\nplay_trial = lambda *_: Trial(failure='died', error='ODD')\n"
        ):
            with pytest.raises(InputError, match=refusal):
                bench(meddling, toy_game.engine("Steady", pause=0.01), world="sampled")
            stored = "".join(path.read_text() for path in (tmp_path / STORE).rglob("*.jsonl"))
            assert "victory" in stored
            assert "ODD" not in stored

        write_slice(workspace(tmp_path))
        monkeypatch.chdir(tmp_path)
        with edited(copy / "aethermancer/combat/tables/traits.csv", b"\n"):
            ended = cli("slice", "run", "1", "--scheduler", farm.address)
        assert (ended.code, "worker odd" in ended.err) == (2, True)
        assert not Path("slices/ledger.jsonl").exists()
    finally:
        if "odd" in farm.processes:
            farm.kill("odd")


@pytest.mark.slow
def test_a_worker_on_another_python_is_sent_nothing_even_if_it_joins_in_mid_run(
    bench, farm, cluster, monkeypatch
):
    refusal = r"worker tcp://127.* is refused: it runs Python 3\.99; give it Python 3\.1"
    try:
        with monkeypatch.context() as patch:
            # The whole bench is sent out before the newcomer is noticed.
            patch.setattr("aetherjudge.bench.cluster.client._POLL_SECONDS", 600)
            assert bench(Meddling(cluster, lambda: farm.start("alien"))).summary.pairs.finished == 16
        with pytest.raises(InputError, match=refusal):
            bench(cluster)
        with pytest.raises(InputError, match=refusal):
            open_executor(scheduler=farm.address)
        assert farm.processes["alien"].poll() is None
    finally:
        farm.kill("alien")


@pytest.mark.slow
def test_a_scheduler_on_another_python_is_refused(farm, monkeypatch):
    alien = {"host": {"python": "3.99.0.final.0"}}
    monkeypatch.setitem(farm.cluster.scheduler.handlers, "versions", lambda: alien)
    with pytest.raises(InputError, match=r"scheduler tcp://.* runs Python 3\.99; start it with Python 3\.1"):
        open_executor(scheduler=farm.address)


@pytest.mark.slow
def test_a_run_outlives_all_the_workers_that_it_began_with(bench, tmp_path):
    def replace():
        farm.kill("first")
        farm.start("second")

    with scheduler() as cluster:
        farm = Farm(cluster, tmp_path)
        try:
            farm.start("first")
            with open_executor(scheduler=farm.address) as executor:
                result = bench(Meddling(executor, replace), toy_game.engine("Steady", pause=0.01))
        finally:
            for name in list(farm.processes):
                farm.kill(name)
    assert result.summary.pairs.finished == 16


@pytest.mark.parametrize("command", [("league",), ("corpus", "check", "design")])
def test_without_the_extra_the_error_names_it(cli, monkeypatch, command):
    monkeypatch.chdir(CHECKOUT)
    find = importlib.util.find_spec
    monkeypatch.setattr("importlib.util.find_spec", lambda n, *a: None if n == "distributed" else find(n, *a))
    ended = cli(*command, "--scheduler", "")
    assert (ended.code, "extra `cluster`" in ended.err) == (2, True)


@pytest.mark.slow
def test_a_scheduler_that_is_not_there_has_no_worker_or_goes_away(bench, monkeypatch):
    monkeypatch.setattr("aetherjudge.bench.cluster.client._FIRST_WORKER_SECONDS", 0.2)
    with scheduler() as empty:
        with pytest.raises(InputError, match="has no worker; start one with `dask worker tcp://127"):
            open_executor(scheduler=empty.scheduler_address)
        monkeypatch.setattr("aetherjudge.bench.cluster.client.Cluster._await_worker", lambda _: None)
        monkeypatch.setattr("aetherjudge.bench.cluster.client._NEXT_WORKER_SECONDS", 0.2)
        with open_executor(scheduler=empty.scheduler_address) as executor:
            with pytest.raises(InputError, match="has no worker left"):
                bench(executor)
            empty.close()
            with pytest.raises(InputError, match="was lost; start it again"):
                bench(executor)
    monkeypatch.setattr("aetherjudge.bench.cluster.client._CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"cannot be reached .* start it"):
            open_executor(scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")
    with pytest.raises(InputError, match="is empty"):
        open_executor(scheduler=" ")
