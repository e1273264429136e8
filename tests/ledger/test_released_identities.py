"""What the ledgers of a release call the shipped engines and plans. If one moves, mend the code."""

import json
from pathlib import Path

from aetherjudge import Aethermancer, BenchPlan, EngineSpec, find_corpus, open_executor, run_bench
from aetherjudge.io.files import digest
from aetherjudge.study.slices import read_slice

CHECKOUT = Path(__file__).parents[2]
RELEASED = json.loads(Path(__file__).with_name("released_identities.json").read_text())


def test_every_released_engine_keeps_its_fingerprint():
    game = Aethermancer()
    assert {key: EngineSpec(key).fingerprint(game) for key in RELEASED["engines"]} == RELEASED["engines"]


def test_every_released_plan_keeps_its_hash():
    hashes = {name: digest(read_slice(CHECKOUT, name).plan.meaning()) for name in RELEASED["plans"]}
    assert hashes == RELEASED["plans"]


def test_every_released_engine_plays_as_it_did(tmp_path):
    design, digests = find_corpus("design", CHECKOUT), {}
    with open_executor(1) as workers:
        for key in RELEASED["benches"]:
            plan = BenchPlan(EngineSpec("random"), EngineSpec(key), world="sampled", seeds=1, limit=12)
            played = run_bench(plan, design, workspace=tmp_path, executor=workers, progress=False)
            digests[key] = played.summary.trials_digest
    assert digests == RELEASED["benches"]
