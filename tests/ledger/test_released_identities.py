"""What the ledgers of a release call the shipped engines and plans. If one moves, mend the code."""

import json
from pathlib import Path

from aetherjudge import Aethermancer, EngineSpec
from aetherjudge.engines import catalogue, registry
from aetherjudge.files import digest
from aetherjudge.study.slices import read_slice

CHECKOUT = Path(__file__).parents[2]
RELEASED = json.loads(Path(__file__).with_name("released_identities.json").read_text())


def test_every_released_engine_keeps_its_fingerprint():
    game = Aethermancer()
    assert {key: EngineSpec(key).fingerprint(game) for key in RELEASED["engines"]} == RELEASED["engines"]


def test_every_released_plan_keeps_its_hash():
    hashes = {name: digest(read_slice(CHECKOUT, name).plan.meaning()) for name in RELEASED["plans"]}
    assert hashes == RELEASED["plans"]


def test_an_engine_keeps_its_identity_when_its_code_moves(monkeypatch):
    from aetherjudge.engines import chance

    moved = type("RandomPlayer", (chance.RandomPlayer,), {"__module__": "aetherjudge.engines.heuristic"})
    monkeypatch.setattr("aetherjudge.engines.heuristic.RandomPlayer", moved, raising=False)
    monkeypatch.delattr(chance, "RandomPlayer")
    monkeypatch.setitem(
        catalogue.MOVED, catalogue.ENGINES["random"].factory, f"{moved.__module__}:RandomPlayer"
    )
    monkeypatch.setattr(registry, "_factory", registry._factory.__wrapped__)
    assert EngineSpec("random").fingerprint(Aethermancer()) == RELEASED["engines"]["random"]
