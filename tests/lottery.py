"""A game of one move and one score, with engines that hide their cost in various ways."""

import subprocess
import sys
import time
from typing import NamedTuple

from aetherjudge import Decision, Measures, Snapshot, write_corpus

BURN = "import sys,time\nfor _ in sys.stdin:\n end=time.process_time()+.03\n while time.process_time()<end: pass\n print(flush=True)"  # noqa: E501


class State(NamedTuple):
    ticket: int
    prize: float | None = None
    fee: int = 0


class Lottery:
    """`safe` pays 80. `bold` pays a little more, but nothing on one ticket in four. `rich` pays more."""

    chain_steps = ("prize",)
    steps = 0

    def legal_moves(self, state):
        return () if self.outcome(state) else ("safe", "bold", "rich", "same", "endless")

    def apply(self, state, move):
        prizes = {
            "safe": 80,
            "bold": 80.1 if state.ticket % 4 else 0,
            "rich": 81 + state.ticket % 3,
            "same": sum([0.8] * 100),
            "endless": float("inf"),
        }
        return State(state.ticket, prizes[move], fee=5 if move == "rich" else 1)

    def outcome(self, state):
        return None if state.prize is None else "victory"

    def decision_ended(self, before, after):
        return after != before

    def key(self, state):
        return state

    def evaluate(self, state):
        return state.prize or 0

    def chain(self, state):
        return (min(state.prize, 1000),)

    def encode(self, state):
        return {"ticket": state.ticket, "prize": repr(state.prize)}

    def decode(self, data):
        return State(data["ticket"])

    def encode_move(self, state, move):
        return move

    def decode_move(self, state, text):
        return text

    def world(self, name, seed):
        return self

    def fingerprints(self):
        return {"rules": "lottery"}


class WithFees(Lottery):
    measures = Measures(lower={"fees": lambda first, last: last.fee - first.fee}, guards=("fees",))


class Player:
    """Plays one `move` after `work` of some kind, and reports `steps` and a `price`."""

    child = None

    def __init__(self, move: str, work: str = "", steps: int | None = 1, price: float = 0.0):
        self.move, self.work, self.steps, self.price = move, work, steps, price

    def decide(self, state):
        match self.work:
            case "wait":
                time.sleep(0.03)
            case "burn":
                end = time.process_time() + 0.003
                while time.process_time() < end:
                    pass
            case "one-off child":
                subprocess.run(
                    [sys.executable, "-S", "-c", BURN], input=b"\n", capture_output=True, check=True
                )
            case "lasting child":
                pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
                Player.child = Player.child or subprocess.Popen([sys.executable, "-S", "-c", BURN], **pipes)
                Player.child.stdin.write(b"\n")
                Player.child.stdout.readline()
            case "stop the clock":
                time.process_time = lambda: 0.0
            case "crash" if state.ticket % 2:
                raise RuntimeError("no luck")
        return Decision([self.move], self.steps, {"dollars": self.price} if self.price else {})


def write_tickets(workspace, name="design", first=0, count=40, **about):
    tickets = [Snapshot(f"t{n}", f"t{n}", {"ticket": n}) for n in range(first, first + count)]
    write_corpus(
        workspace / "corpora" / name, tickets, provenance="synthetic", game="lottery:Lottery", **about
    )
