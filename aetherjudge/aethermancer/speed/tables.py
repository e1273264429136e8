"""The benchmark in rows and sentences, for the terminal and the report alike."""

from dataclasses import dataclass

from aetherjudge.aethermancer.speed.results import Speed, Spread
from aetherjudge.aethermancer.speed.targets import PEERS, QUOTED, targets
from aetherjudge.report.markup import NOT_APPLICABLE, PARTS, count, share, stack, table
from aetherjudge.report.wording import ratio


@dataclass(frozen=True, repr=False)
class Table:
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    legend: str
    labels: int = 1

    def _repr_html_(self) -> str:
        return str(stack(table(self.header, self.rows, labels=self.labels), PARTS.note(self.legend)))

    def __repr__(self) -> str:
        return f"<Table: {self.header[0]}>"


def machine_told(speed: Speed) -> str:
    machine = speed.machine
    versions = ", ".join(f"{name} {version}" for name, version in machine.versions.items() if version)
    return f"{machine.cpu}, {count(machine.cores, 'core')}, {machine.system}; {versions}."


def corpus_told(speed: Speed) -> str:
    corpus = speed.corpus
    return (
        f"Synthetic corpus, under partly assumed rules: {count(corpus.snapshots, 'snapshot')} of "
        f"{count(corpus.combats, 'combat')}, with {corpus.traits_per_combat:.1f} traits a combat and a "
        f"boss in {share(corpus.champion_combats, corpus.combats)} of combats "
        f"({share(corpus.champion_snapshots, corpus.snapshots)} of snapshots)."
    )


def finding(speed: Speed) -> str:
    workers, statuses = speed.workers, [each.status for each in targets(speed)]
    measured = len(statuses) - statuses.count("not measured")
    return (
        f"One core of this machine plays {speed.rates.moves.median:,.0f} moves a second. Two workers bench "
        f"{workers.candidate} against {workers.baseline} at {workers.two.steady.median:,.0f} pairs a second. "
        f"Of {count(measured, 'speed target')} measured, it meets {statuses.count('met') or 'none'}."
    )


def target_table(speed: Speed) -> Table:
    rows: list[tuple[str, ...]] = [
        (
            each.name,
            f"{each.sense} {each.form.format(each.bound)}",
            _shown(each.measured, each.form),
            each.status,
        )
        for each in targets(speed)
    ]
    return Table(("Figure", "Target", "Measured", "Status"), rows, machine_told(speed))


def rate_table(speed: Speed) -> Table:
    rates = speed.rates
    loads = {
        "Playout moves": (rates.moves, rates.moves_vs_yardstick),
        "Beam nodes": (rates.beam_nodes, rates.beam_nodes_vs_yardstick),
        "Yardstick simulations": (rates.yardstick, None),
    }
    return Table(
        ("Work", "Per CPU second", "Over the yardstick"),
        [
            (name, _spread(rate, "{:,.0f}"), _spread(ratio, "{:.1f}×"))
            for name, (rate, ratio) in loads.items()
        ],
        f"The median of {count(len(rates.moves.rounds), 'round')} over {count(rates.snapshots, 'snapshot')}, "
        "with the lowest and the highest in brackets.",
    )


def peer_table() -> Table:
    return Table(
        ("Quoted peer", "Game", "Its unit of work", "Per CPU second", "Over the yardstick"),
        [
            (each.name, each.game, each.unit, each.per_second, f"about {each.vs_yardstick:g}×")
            for each in PEERS
        ],
        f"{QUOTED} The yardstick then ran at the pace of the first row, so set only the last column beside "
        "ours. The games and the units differ from ours, so these give a scale, and no ranking.",
        labels=3,
    )


def latency_table(speed: Speed) -> Table:
    costs = {key: cost for key, cost in speed.latency.items() if cost}
    rows = [
        (
            key,
            *(f"{ms:.2f}" for ms in (cost.mean_ms, cost.p95_ms, cost.max_ms)),
            _shown(cost.steps_per_decision, "{:,.0f}"),
        )
        for key, cost in sorted(costs.items(), key=lambda each: each[1].mean_ms)
    ]
    decisions = max((cost.decisions for cost in costs.values()), default=0)
    return Table(
        ("Engine", "Mean ms", "p95 ms", "Max ms", "Steps"),
        rows,
        f"CPU time and simulator steps a decision, on the same {count(decisions, 'snapshot')}. Each opens a "
        "round, where there is most to decide, and each engine is new to it. So a bench's mean is lower, "
        "most of all for an engine that reuses its last decision's work.",
    )


def worker_table(speed: Speed) -> Table:
    workers = speed.workers
    one, two = workers.one, workers.two
    return Table(
        ("Pairs a second", "Steady", "Whole run"),
        [
            ("One worker", _spread(one.steady, "{:.1f}"), f"{one.whole_run:.1f}"),
            ("Two workers", _spread(two.steady, "{:.1f}"), f"{two.whole_run:.1f}"),
            ("Two over one", _spread(workers.two_vs_one, "{:.2f}×"), f"{two.whole_run / one.whole_run:.2f}×"),
        ],
        f"{workers.candidate} against {workers.baseline}, {count(workers.pairs, 'pair')} a bench, in wall "
        f"time. The steady rate, which is the one held to the target, is the median of "
        f"{count(len(one.steady.rounds), 'round')} on workers that are up. The whole run includes their "
        "start.",
    )


def scaling_table(speed: Speed) -> Table | None:
    if (scaling := speed.scaling) is None:
        return None
    rows = [
        (
            f"{size.times}×",
            f"{size.pairs:,}",
            *(f"{time:.1f}" for time in (size.wall_seconds, size.starting_seconds, size.ms_per_pair)),
            *(f"{mb:,.0f}" for mb in (size.parent_megabytes, size.workers_megabytes, size.megabytes)),
        )
        for size in scaling.sizes
    ]
    return Table(
        ("Size", "Pairs", "Wall s", "Starting s", "ms a pair", "Parent MB", "Workers MB", "All MB"),
        rows,
        f"Size 1× is {count(scaling.snapshots, 'snapshot')} of the corpus. "
        f"{scaling.candidate} against {scaling.baseline} on {count(scaling.workers, 'worker')}, from reading "
        "the corpus to the summary. The time a pair leaves out starting. Memory is each process's peak, "
        "summed.",
    )


def sharing_table(speed: Speed) -> Table | None:
    if (sharing := speed.sharing) is None:
        return None
    rows = [
        (
            name,
            "same" if each.same_play else "DIFFERENT",
            *(ratio(getattr(way, unit)) for unit in ("steps", "cpu") for way in (each.shared, each.unshared)),
        )
        for name, each in sharing.cells.items()
    ]
    return Table(
        ("Cell", "Moves", "Steps, shared", "Steps, unshared", "CPU, shared", "CPU, unshared"),
        rows,
        f"The cost of beam-rerank-v1 over beam's on {count(sharing.snapshots, 'snapshot')}, with 95% "
        f"intervals. On one worker the sweep took {sharing.shared_seconds:.1f} s with shared searches, and "
        f"{sharing.unshared_seconds / sharing.shared_seconds:.1f} times as long without.",
        labels=2,
    )


def verdict_table(speed: Speed) -> Table | None:
    if (verdicts := speed.verdicts) is None:
        return None
    sweep, early, whole = verdicts.sweep, verdicts.with_looks, verdicts.without_looks
    slices = {
        f"Sweep of {sweep.cells} cells": sweep,
        "Clear win, with looks": early,
        "Clear win, whole": whole,
    }
    rows = [
        (
            name,
            each.verdict,
            f"{each.combats_played} of {each.combats}",
            f"{each.pairs:,}",
            *(
                f"{seconds:.1f}"
                for seconds in (
                    each.wall_seconds,
                    each.play_seconds,
                    each.notebook_seconds,
                    each.other_seconds,
                )
            ),
        )
        for name, each in slices.items()
    ]
    return Table(
        ("Slice", "Verdict", "Combats", "Pairs", "Wall s", "Play s", "Notebooks s", "Rest s"),
        rows,
        f"From the plan to the report, on synthetic corpora. The sweep is {sweep.candidate} against "
        f"{sweep.baseline}, and the clear win {early.candidate} against {early.baseline}. Combats are those "
        f"of the independent corpus. With planned looks, the clear win takes "
        f"{early.wall_seconds / whole.wall_seconds:.0%} of the time of playing it whole, and "
        f"{early.play_seconds / whole.play_seconds:.0%} of the time at play.",
        labels=2,
    )


def wait_table(speed: Speed) -> Table:
    start_up, rendering = speed.start_up, speed.rendering
    waits = {"--help": start_up.help, f"A warm advise ({start_up.advisor})": start_up.advise}
    waits |= {f"Compiling the {part}": timing for part, timing in (speed.compiling or {}).items()}
    if rendering:
        waits |= {"Running the report's notebook": rendering.notebook, "Turning it into HTML": rendering.html}
    return Table(
        ("Wait", "Wall s", "CPU s"),
        [
            (name, f"{each.wall_seconds:.2f}", _shown(each.cpu_seconds, "{:.2f}"))
            for name, each in waits.items()
        ],
        "Kernels are compiled once for each version, and kept." if speed.compiling else "",
    )


def _spread(figure: Spread | None, form: str) -> str:
    if figure is None:
        return NOT_APPLICABLE
    return f"{form} [{form}, {form}]".format(figure.median, figure.low, figure.high)


def _shown(figure: float | None, form: str) -> str:
    return NOT_APPLICABLE if figure is None else form.format(figure)
