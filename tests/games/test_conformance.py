import itertools
import math
import random

import pytest
import toy_game
from toy_game import Duel, State

from aetherjudge.core.conformance import REMEDIES, check_game
from aetherjudge.io.errors import InputError


class Sound(Duel):
    def start(self, seed):
        return State(seed, 15 + seed % 5, 20)


def planted(**members):
    return type("Planted", (Sound,), members)()


class Stream:
    """Seeded, but its luck depends on how often it was called."""

    def __init__(self, seed):
        self.dice = random.Random(seed)

    def apply(self, state, move):
        return toy_game.step(state, move, self.dice.randint(1, 3))


class Box:
    def __init__(self, state):
        self.state = state

    def __getattr__(self, name):
        return getattr(self.state, name)


def in_place(self, box, move):
    box.state = Duel.apply(self, box.state, move)
    return box


def peeking_world(self, name, seed):
    self.seed = seed
    return toy_game.SampledWorld(seed)


def peeking_apply(self, state, move):
    self.steps += 1
    return toy_game.SampledWorld(self.seed).apply(state, move)


COUNTER = itertools.count()
FAULTS = [
    ("fingerprints", {"fingerprints": lambda self: {"rules": 1}}),
    ("fingerprints", {"fingerprints": lambda self: {"rules": str(self.steps)}}),
    ("start", {"start": lambda self, seed: State(next(COUNTER), 20, 20)}),
    ("immutability", {"start": lambda self, seed: Box(State(0, 20, 20)), "apply": in_place}),
    ("immutability", {"start": lambda self, seed: State([seed], 20, 20)}),
    ("purity", {"apply": lambda self, s, m: Duel.apply(self, s, m)._replace(arena=next(COUNTER))}),
    ("purity", {"world": peeking_world, "apply": peeking_apply}),
    ("purity", {"apply": lambda self, state, move: 1 / 0}),
    ("steps", {"apply": lambda self, state, move: toy_game.step(state, move, 2)}),
    ("codec", {"encode": lambda self, state: {**state._asdict(), "arena": {1}}}),
    ("codec", {"encode": lambda self, state: {"arena": 0, "hero": state.hero, "foe": state.foe}}),
    ("codec", {"decode": lambda self, data: State(**data)._replace(arena=-1)}),
    ("moves", {"encode_move": lambda self, state, move: "strike"}),
    ("moves", {"encode_move": lambda self, state, move: 1}),
    ("keys", {"key": lambda self, state: list(state)}),
    ("keys", {"key": lambda self, state: state.round}),
    ("keys", {"key": lambda self, state: next(COUNTER)}),
    ("outcome", {"legal_moves": lambda self, state: toy_game.MOVES}),
    ("outcome", {"legal_moves": lambda self, state: ()}),
    ("outcome", {"outcome": lambda self, state: Duel.outcome(self, state) and "tie"}),
    ("decisions", {"decision_ended": lambda self, before, after: True}),
    ("decisions", {"decision_ended": lambda self, before, after: False}),
    ("evaluation", {"evaluate": lambda self, state: math.nan}),
    ("chain", {"chain": lambda self, state: (1, 2)}),
    ("chain", {"chain": lambda self, state: (1, 2, 3, math.inf)}),
    ("chain", {"chain_steps": ("outcome",) * 4}),
    ("worlds", {"world": lambda self, name, seed: Stream(seed)}),
    ("worlds", {"world": lambda self, name, seed: toy_game.SampledWorld(next(COUNTER))}),
    (
        "match",
        {"match_world": lambda self, name, seed: self.world(name, seed), "seat": lambda self, state: 2},
    ),
    ("termination", {"outcome": lambda self, state: None}),
]
# These spoil what other clauses read too.
SPREADING = ("immutability", "purity", "codec", "outcome")


@pytest.mark.parametrize(("clause", "members"), FAULTS)
def test_a_planted_fault_fails_its_clause_and_names_the_remedy(clause, members):
    breaches = {each.clause: str(each) for each in check_game(planted(**members), most_moves=50).breaches}
    assert breaches[clause].endswith(REMEDIES[clause])
    assert clause in SPREADING or list(breaches) == [clause]


def test_every_clause_has_a_planted_fault():
    assert {clause for clause, _ in FAULTS} | {"members"} == set(REMEDIES)
    (breach,) = check_game(object()).breaches
    assert (breach.clause, "legal_moves" in breach.finding) == ("members", True)


def test_the_toy_game_conforms_from_its_start_or_from_states():
    assert check_game(Sound()).holds
    result = check_game(Duel(), [State(**each.state) for each in toy_game.snapshots()])
    assert result.holds
    assert result.moves > 30
    with pytest.raises(InputError, match="start"):
        check_game(Duel())


@pytest.mark.parametrize("rules", ["game", "paper"])
def test_aethermancer_conforms(cli, rules):
    found = cli("game", "check", "aethermancer", "--rules", rules, "--games", 4, "--json").json
    assert (found["conforms"], found["moves"] > 20) == (True, True)


class Uncounted(Sound):
    def apply(self, state, move):
        return toy_game.step(state, move, 2)


def test_the_command_exits_1_on_a_breach_and_2_on_a_bad_name(cli):
    failed = cli("game", "check", f"{__name__}:Uncounted")
    assert (failed.code, REMEDIES["steps"] in failed.out) == (1, True)
    assert [cli("game", "check", name).code for name in ("chess", "nowhere:Game")] == [2, 2]
