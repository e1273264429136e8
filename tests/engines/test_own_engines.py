"""The forms that a user's engine may take: loose signatures, plain answers, entry points and cells."""

import os
import pickle
import subprocess
import sys
import threading

import pytest
import toy_game

from aetherjudge import Decision, EngineSpec
from aetherjudge.io.errors import InputError

GAME, STATE = toy_game.Duel(), toy_game.State(0, 20, 20)
CELL = """
import enum, functools, math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

LIKED, TABLE, UNUSED = {"smash", "strike", "guard"}, np.arange(3), 1

class Mood(enum.Enum):
    CALM = 1

class Cell(NamedTuple):
    row: int = 0

@dataclass
class Taste:
    move: str = "strike"

@functools.cache
def depth(n):
    return 0 if n == 0 else 1 + depth(n - 1)

def choose():
    return [move for move in LIKED if move == Taste().move and move in {"strike", "guard", "smash"}]

class Base:
    def __init__(self, game):
        self.game = game

class Mine(Base):
    def __init__(self, game, steps: int = 2):
        super().__init__(game)

    @functools.cached_property
    def mood(self):
        return Mood.CALM, Cell()

    @property
    def size(self):
        return math.floor(TABLE.sum()) + depth(2)

    def decide(self, state):
        assert self.mood and self.size
        return choose()
"""


def run_cell(source=CELL):
    exec(source, names := {"__name__": "__main__"})
    return names


def fingerprint(source=CELL):
    return EngineSpec(run_cell(source)["Mine"]).fingerprint(GAME)


def test_a_cell_has_one_fingerprint_in_every_process_and_crosses_by_plain_pickle():
    program = (
        f"\n\n{CELL}\nimport pickle, sys, toy_game\nfrom aetherjudge import EngineSpec\n"
        "sent = pickle.load(sys.stdin.buffer).build(toy_game.Duel()).decide(toy_game.State(0, 9, 9))\n"
        "print(EngineSpec(Mine).fingerprint(toy_game.Duel()), *sent.plan)"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": "7"}
    sent = pickle.dumps(EngineSpec(run_cell()["Mine"]))
    told = subprocess.check_output([sys.executable, "-c", program], input=sent, env=environment)
    assert told.decode().split() == [fingerprint(), "strike"]


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("return choose()", "return choose()[:1]", True),
        ("1 + depth", "2 + depth", True),
        ('str = "strike"', 'str = "guard"', True),
        ("np.arange(3)", "np.arange(4)", True),
        ('= {"smash", ', "= {", True),
        ("CALM = 1", "CALM = 2", True),
        ("row: int = 0", "row: int = 1", True),
        ("self.game = game", "self.game = None", True),
        ("math.floor", "math.ceil", True),
        ("np.arange(3), 1", "np.arange(3), 2", False),
        ("        return choose()", "        # Why not?\n\n        return choose( )", False),
    ],
)
def test_the_fingerprint_follows_all_that_the_cell_uses_and_nothing_else(old, new, counts):
    assert old in CELL
    assert (fingerprint(CELL.replace(old, new)) != fingerprint()) == counts


def test_a_spec_keeps_the_globals_of_its_moment_and_leaves_the_notebook_alone():
    names = run_cell("MOVE = 'strike'\nclass Mine:\n    def decide(self, state):\n        return MOVE")
    first = EngineSpec(names["Mine"])
    engine = first.build(GAME)
    assert EngineSpec(names["Mine"]) == first
    names["MOVE"] = "guard"
    second = EngineSpec(names["Mine"])
    assert [each.decide(STATE).plan for each in (second.build(GAME), engine)] == [("guard",), ("strike",)]
    names["MOVE"] = "smash"
    assert names["Mine"]().decide(STATE) == "smash"


@pytest.mark.parametrize(
    "source",
    [
        "class Mine:\n    def decide(self, state): return ['guard']",
        "class Mine:\n    def __init__(self, rng): rng.random()\n    def decide(self, s): return 'guard'",
        "class Mine:\n    def __init__(self, g): g.steps\n    def decide(self, s): return ('guard',)",
        "def Mine(game, state, place: int = 2): return game.legal_moves(state)[place]",
        "def Mine(state, pick=max): return Decision('guard')",
        "def Mine(state: 'OnlyForMypy'): return Decision(['guard'])",
    ],
)
def test_loose_signatures_and_plain_answers(source):
    spec = EngineSpec(run_cell(f"from aetherjudge import Decision\n{source}")["Mine"])
    assert spec.build(GAME).decide(STATE) == Decision(("guard",))
    assert spec.fingerprint(GAME)


def test_what_cannot_be_guessed_is_named():
    lock, mine = threading.Lock(), run_cell()["Mine"]
    for make, message in [
        (lambda: EngineSpec(mine(GAME)), "not an instance"),
        (lambda: EngineSpec(lambda state: lock), "cannot be sent to a worker"),
        (lambda: EngineSpec(lambda game: 3), "has no method decide"),
        (lambda: EngineSpec(lambda game, depth: 3), "depth: Field required"),
        (lambda: EngineSpec(lambda game, r: 3), "r: Field required.*random stream, name it rng"),
        (lambda: EngineSpec(mine, {"step": 1}), "step: no such setting"),
        (lambda: EngineSpec(mine, {"steps": lock}), "not plain data"),
    ]:
        with pytest.raises(InputError, match=message):
            make().fingerprint(GAME)
    with pytest.raises(TypeError, match="a move, a list of moves or a Decision, not NoneType"):
        EngineSpec(lambda state: None).build(GAME).decide(STATE)


def test_an_importable_class_goes_by_its_name():
    assert EngineSpec(toy_game.Steady, {"steps": 2}) == toy_game.engine("Steady", steps=2)


def test_entry_points_are_keys_and_bad_ones_harm_no_other(tmp_path, monkeypatch, cli):
    packages = {
        "one": "steady = toy_game:Steady\nbeam = toy_game:Dice\ntwice = toy_game:Dice\nbad = bad_plugin:E",
        "two": "twice = toy_game:Greedy",
    }
    for name, points in packages.items():
        (folder := tmp_path / f"{name}-1.5.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.5\n")
        (folder / "entry_points.txt").write_text(f"[aetherjudge.engines]\n{points}\n")
    (tmp_path / "bad_plugin.py").write_text("print('loading')\nraise RuntimeError('no GPU')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "slices").mkdir()
    listing = cli("engines", "--json").json
    listed = {each["key"]: each for each in listing["engines"]}
    assert (listed["steady"]["version"], listed["beam"]["kind"]) == ("1.5", "production")
    assert not {"bad", "twice"} & listed.keys()
    taken, broken, clash = listing["problems"]
    assert "beam: the entry point of one is ignored" in taken
    assert "of one is broken" in broken
    assert "RuntimeError: no GPU" in broken
    assert "claimed by one (toy_game:Dice) and by two (toy_game:Greedy)" in clash
    assert EngineSpec("steady").fingerprint(GAME) == toy_game.engine("Steady").fingerprint(GAME)
    assert cli("slice", "new", "1", "--candidate", "steady").code == 0
    assert "no GPU" in cli("slice", "new", "2", "--candidate", "bad").err
