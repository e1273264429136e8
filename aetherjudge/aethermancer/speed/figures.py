"""The benchmark's main figure, and the tables that its notebook asks for by name."""

from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from aetherjudge.aethermancer.speed import tables
from aetherjudge.aethermancer.speed import targets as marks
from aetherjudge.aethermancer.speed.results import Speed, Spread
from aetherjudge.aethermancer.speed.tables import corpus_told, machine_told
from aetherjudge.report import chart as style
from aetherjudge.report.chart import Chart, chart
from aetherjudge.report.markup import Html, caveat
from aetherjudge.study.reports import Report

# Keeps a target's line from striking through a figure.
_BACKING = {"color": "white", "pad": 1}


def beside_the_peers(speed: Speed) -> Chart:
    rates = speed.rates
    loads = {
        "Playout moves: list, pick, apply": (rates.moves_vs_yardstick, marks.MOVES_TARGET, marks.STS),
        "Beam nodes: copy, apply, hash, score": (
            rates.beam_nodes_vs_yardstick,
            marks.NODES_TARGET,
            marks.POKE,
        ),
    }
    caption = (
        "The yardstick is one MCTS simulation of connect four in OpenSpiel. Our bar is the median, and "
        f"each dot a round. A hatched bar is for another game. "
        f"{marks.QUOTED} Ours: {_source(speed)}"
    )
    with chart(
        "beside-the-peers",
        "Our simulator's speed beside two others, in multiples of a yardstick",
        caption,
        3.1,
    ) as made:
        panels = made.panel.subplots(len(loads), sharex=True)
        for axes, (title, (ours, target, peer)) in zip(panels, loads.items(), strict=True):
            axes.set_title(title, loc="left", weight="bold")
            _beside(axes, ours, target, peer)
        panels[-1].xaxis.set_major_formatter(StrMethodFormatter("{x:g}×"))
    return made


def _beside(axes: Axes, ours: Spread | None, target: float, peer: marks.Peer) -> None:
    if ours:
        axes.barh(0, ours.median, 0.6, color=style.SKY)
        axes.plot(ours.rounds, [0] * len(ours.rounds), ".", color=style.INK, ms=4)
    axes.barh(1, peer.vs_yardstick, 0.6, color="white", edgecolor=style.MUTED, hatch="///")
    figures = [
        (ours.high, f"{ours.median:.1f}×") if ours else (0, "not measured"),
        (peer.vs_yardstick, f"about {peer.vs_yardstick:g}×"),
    ]
    for row, (end, text) in enumerate(figures):
        axes.annotate(text, (end, row), (6, 0), textcoords="offset points", va="center", bbox=_BACKING)
    axes.axvline(target, color=style.VERMILION, ls="--", lw=1)
    axes.text(target, -0.65, f"target {target:g}×", color=style.VERMILION, ha="center", va="bottom")
    axes.set_yticks([0, 1], ["AetherJudge, measured", f"{peer.name}, quoted\n{peer.game}: {peer.unit}"])
    axes.set_ylim(1.6, -0.6)
    axes.margins(x=0.1)


def _source(speed: Speed) -> str:
    return f"{machine_told(speed)} {corpus_told(speed)}"


def corpus(speed: Speed) -> Html:
    return caveat(tables.corpus_told(speed))


def peer_table(speed: Speed) -> tables.Table:
    return tables.peer_table()


def read(report: Report) -> Speed:
    return Speed.read(report.folder)


FIGURES = [beside_the_peers]
TABLES = [
    corpus,
    peer_table,
    tables.target_table,
    tables.rate_table,
    tables.latency_table,
    tables.worker_table,
    tables.scaling_table,
    tables.sharing_table,
    tables.verdict_table,
    tables.wait_table,
]
