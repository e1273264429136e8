"""The project's speed targets, and the quoted speeds of other simulators."""

from dataclasses import dataclass
from typing import Literal

from aetherjudge.aethermancer.speed.results import Speed

MOVES_TARGET, NODES_TARGET, WORKERS_TARGET = 20, 15, 1.8
LARGEST_SCALE = 100
SHARE_PLAYED_TARGET = 0.5
MEGABYTES_TARGET = 1024
LINEAR_WITHIN = 1.25
"""Time counts as linear if a pair costs at most this many times as much as at the size before."""


@dataclass(frozen=True)
class Target:
    name: str
    measured: float | None
    sense: Literal["at least", "at most", "under"]
    bound: float
    form: str

    @property
    def status(self) -> Literal["met", "short", "not measured"]:
        if self.measured is None:
            return "not measured"
        met = {
            "at least": self.measured >= self.bound,
            "at most": self.measured <= self.bound,
            "under": self.measured < self.bound,
        }
        return "met" if met[self.sense] else "short"


@dataclass(frozen=True)
class Peer:
    name: str
    game: str
    unit: str
    per_second: str
    vs_yardstick: float


QUOTED = "Quoted, not measured in this run: one core of an AMD EPYC, in CPU time, December 2026."
STS = Peer("sts_lightspeed (C++)", "Slay the Spire", "list, pick and apply a move", "0.70M to 1.08M", 17)
POKE = Peer("poke-engine 0.0.48 (Rust)", "Pokémon", "resolve a turn, evaluate, undo", "435k to 480k", 9)
PEERS = (
    Peer("OpenSpiel 2.0.2 (C++), the yardstick", "connect four", "an MCTS simulation", "49k to 58k", 1),
    STS,
    POKE,
    Peer(POKE.name, POKE.game, "an MCTS iteration, with no rollout", "200k to 290k", 4.5),
    Peer("Pokémon Showdown (TypeScript)", "Pokémon", "a turn", "330 to 350", 0.006),
)


def targets(speed: Speed) -> list[Target]:
    ratios, start_up, scaling = speed.ratios, speed.start_up, speed.scaling
    sizes = {size.times: size for size in scaling.sizes} if scaling else {}
    largest, before = sizes.get(LARGEST_SCALE), sizes.get(LARGEST_SCALE // 10)
    growth = largest.ms_per_pair / before.ms_per_pair if largest and before else None
    base = f"{scaling.snapshots} snapshots" if scaling else "the corpus"
    memory = largest.megabytes if largest else None
    moves, nodes = ratios.moves_vs_yardstick, ratios.beam_nodes_vs_yardstick
    verdicts = speed.verdicts
    played = verdicts.share_played if verdicts else None
    combats = f"{verdicts.with_looks.combats} combats" if verdicts else "combats"
    return [
        Target("Playout moves, over the yardstick", moves, "at least", MOVES_TARGET, "{:.1f}×"),
        Target("Beam nodes, over the yardstick", nodes, "at least", NODES_TARGET, "{:.1f}×"),
        Target(
            "Two workers over one, steady", ratios.two_workers_vs_one, "at least", WORKERS_TARGET, "{:.2f}×"
        ),
        Target(
            f"Time a pair at 100 times {base}, over that at 10", growth, "at most", LINEAR_WITHIN, "{:.2f}×"
        ),
        Target(
            f"Memory of all processes at 100 times {base}", memory, "under", MEGABYTES_TARGET, "{:,.0f} MB"
        ),
        Target("--help", start_up.help.wall_seconds, "at most", 0.3, "{:.2f} s"),
        Target("A warm advise", start_up.advise.wall_seconds, "at most", 2, "{:.2f} s"),
        Target(
            f"Share of {combats} that decide a clear win", played, "at most", SHARE_PLAYED_TARGET, "{:.0%}"
        ),
    ]
