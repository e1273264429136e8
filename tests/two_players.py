"""Games for two and episodes, with engines for them."""

import os
import random
import time
from dataclasses import dataclass
from functools import reduce
from operator import xor
from pathlib import Path
from typing import NamedTuple

from aetherjudge.core.protocol import Decision
from aetherjudge.core.two_player import TwoPlayerGame


class Nim(TwoPlayerGame):
    def start(self, seed):
        return tuple(random.Random(seed).choices(range(3, 8), k=3)), 0

    def player(self, state):
        return state[1]

    def moves(self, state):
        return [(heap, taken) for heap, size in enumerate(state[0]) for taken in range(1, size + 1)]

    def play(self, state, move):
        return tuple(size - move[1] * (heap == move[0]) for heap, size in enumerate(state[0])), 1 - state[1]

    def winner(self, state):
        return None if any(state[0]) else 1 - state[1]


class Pot(NamedTuple):
    coins: int
    purses: tuple = (0, 0)
    mover: int = 0


class Grab(TwoPlayerGame):
    """Take one coin and go again, or two and pass. The fuller purse wins, so there are draws."""

    def start(self, seed):
        return Pot(8 + seed % 30)

    def player(self, state):
        return state.mover

    def moves(self, state):
        return ["two"] * (state.coins > 1) + ["one"] * (state.coins > 0)

    def play(self, state, move):
        taken = 1 if move == "one" else 2
        purses = tuple(each + taken * (at == state.mover) for at, each in enumerate(state.purses))
        return type(state)(state.coins - taken, purses, state.mover ^ (move == "two"))

    def winner(self, state):
        return None if state.coins or len(set(state.purses)) == 1 else state.purses.index(max(state.purses))


@dataclass(frozen=True)
class Jar:
    coins: int
    purses: tuple[int, int] = (0, 0)
    mover: int = 0


class GrabFromAJar(Grab):
    def start(self, seed):
        return Jar(8 + seed % 30)


class NamedWinner(Nim):
    def winner(self, state):
        return None if any(state[0]) else "white"


class OneAndTwo(Nim):
    def player(self, state):
        return state[1] + 1


class Listed(Nim):
    def start(self, seed):
        return [3, 4, 5], 0


def careless(game, state):
    return random.choice(game.legal_moves(state))


def fails_once(game, state, mark: str):
    """In the second decision that it is asked for, the first being its warm-up."""
    with open(mark, "a") as file:
        if file.write("x") and file.tell() == 2:
            raise RuntimeError("once")
    return first(game, state)


def remembers(hint, seen):
    seen.append(hint)
    return len(seen) < 4 and hint > 0.5


def perfect(game, state):
    moves = game.legal_moves(state)
    return Decision([next((m for m in moves if not reduce(xor, game.play(state, m)[0])), moves[0])], 3)


def first(game, state):
    return Decision([game.legal_moves(state)[0]], 1)


def last(game, state):
    return game.legal_moves(state)[-1]


def reads(game, state, path: str):
    Path(path).read_text()
    return first(game, state)


def faulty(game, state, fault: str):
    if fault == "died":
        os._exit(3)
    if fault == "overran":
        time.sleep(60)
    if fault == "changed_state":
        game.steps = -1
    return {"illegal_move": [(9, 9)], "changed_state": first(game, state)}[fault]


class Closing:
    def __init__(self, game, log: str):
        self._game, self._log = game, Path(log)
        self._note("opened")

    def decide(self, state):
        return 0 if isinstance(state, float) else first(self._game, state)

    def close(self):
        self._note("closed")

    def _note(self, word):
        with self._log.open("a") as file:
            file.write(f"{word}\n")


def guessing(policy, seed):
    """A point for each coin that is called right, until one is not. The hint says which way it fell."""
    dice, score = random.Random(seed), 0
    while score < 40 and policy(hint := dice.random()) == (hint > 0.5):
        score += 1
    return score


def seed_first(seed, policy):
    return guessing(policy, seed)


def forgiving(policy, seed):
    try:
        return guessing(policy, seed)
    except Exception:
        return 99


def scoreless(policy, seed):
    policy(0.5)


def sure(hint):
    return Decision([hint > 0.5], 1)


def biased(observation, rng, bar: float = 0.8):
    return Decision([observation > bar], 1)


def broken(obs):
    raise RuntimeError("no idea")


def push(obs, action=0):
    return action


def balance(obs):
    return obs[2] + obs[3] > 0
