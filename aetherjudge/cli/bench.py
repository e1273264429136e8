"""`aetherjudge bench`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from aetherjudge.cli.options import (
    ContentOption,
    FreshOption,
    GameOption,
    SchedulerOption,
    SettingsOption,
    SpendOption,
    WorkersOption,
    parameters_of,
)
from aetherjudge.cli.output import JsonOption, show, table
from aetherjudge.cli.playing import game_of, playing
from aetherjudge.cli.workspace import named_corpus, workspace

if TYPE_CHECKING:
    from aetherjudge.bench.results import Summary
    from aetherjudge.judge.evidence import Terms
    from aetherjudge.stats.intervals import Estimate

_DIGEST_SHOWN = 8
_NO_MATCH = "Each engine played the game's own opponent. To have them play each other, add --match."
_BY_CONSTRUCTION = (
    "NO LOSSES BY CONSTRUCTION: the candidate tries the baseline's own plan in rollouts that foresee the "
    "exact world, so it cannot lose there. Use --world sampled."
)


def bench(
    *,
    baseline: Annotated[str, typer.Option(metavar="KEY", help="A key, module:factory or a TOML file.")],
    candidate: Annotated[str, typer.Option(metavar="KEY", help="The engine to set against it.")],
    corpus: Annotated[str, typer.Option(metavar="ID", help="A corpus's id, or its folder.")],
    baseline_set: SettingsOption = None,
    candidate_set: SettingsOption = None,
    match: Annotated[bool, typer.Option("--match", help="They play each other, once in each seat.")] = False,
    world: Annotated[
        Literal["exact", "sampled"] | None,
        typer.Option(help="Without luck, or with; `exact`, or in a match `sampled`."),
    ] = None,
    seeds: Annotated[int | None, typer.Option(help="Pairs a snapshot in the sampled world; 8.")] = None,
    seed: Annotated[int, typer.Option(help="Chooses the sampled world's luck.")] = 0,
    engine_seeds: Annotated[tuple[int, int], typer.Option(help="Choose the engines' own streams.")] = (0, 0),
    measure: Annotated[
        str | None,
        typer.Option(help="`defeats_saved`, `strict_wins`, `score` or one of the game's; its default."),
    ] = None,
    rules: Annotated[str | None, typer.Option(help="A preset or a rules file; the corpus's own.")] = None,
    content: ContentOption = None,
    game: GameOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    limit: Annotated[int | None, typer.Option(help="Play only the first so many snapshots.")] = None,
    trial_seconds: Annotated[float, typer.Option(help="A trial that takes longer is lost.")] = 300,
    budget_seconds: Annotated[float | None, typer.Option(help="Stop playing after this long.")] = None,
    spend: SpendOption = False,
    fresh: FreshOption = False,
    as_json: JsonOption = False,
) -> None:
    """Play two engines on the same snapshots and compare them. It gives figures, and no verdict."""
    from aetherjudge.report.finding import bench_finding
    from aetherjudge.report.terms import bench_terms
    from aetherjudge.study.lookup import reranks
    from aetherjudge.study.resolved import resolve

    # In the exact world a search foresees the dice, which in a match would be played against the other.
    world, found = world or ("sampled" if match else "exact"), named_corpus(corpus)
    resolved = resolve(
        workspace(),
        baseline,
        candidate,
        found,
        game_of(found, rules, game, content),
        {
            "baseline": parameters_of("--baseline-set", baseline_set),
            "candidate": parameters_of("--candidate-set", candidate_set),
        },
        match=match,
        world=world,
        seeds=seeds,
        seed=seed,
        engine_seeds=engine_seeds,
        measure=measure,
        limit=limit,
        trial_seconds=trial_seconds,
        budget_seconds=budget_seconds,
    )
    with playing(workers, scheduler, fresh) as pool:
        result = resolved.play(pool, fresh, before_look=resolved.check_held_out(spend, "--spend"))
    provenance = found.manifest.provenance
    about = {"baseline": baseline, "candidate": candidate, "corpus": found.id, "provenance": provenance}
    finding = bench_finding(result, candidate, baseline)
    wraps = reranks(result.engines["candidate"], result.engines["baseline"])
    rigged = wraps and not match and world == "exact" and not result.summary.raw.losses
    errors, warnings = list(result.summary.errors), list(result.summary.warnings)
    figures = result.summary.model_dump(mode="json")
    data = {"finding": finding, **about, "world": world, **figures, "errors": errors, "warnings": warnings}
    lines = [
        finding,
        "",
        f"Corpus: {found.id} ({provenance}).",
        *([_NO_MATCH] if hasattr(resolved.game, "match_world") and not match else []),
        *_as_lines(result.summary, bench_terms(result)),
        *errors,
        *([_BY_CONSTRUCTION] if rigged else []),
    ]
    lines += [f"WARNING: {warning}" for warning in warnings]
    show(data | {"no_losses_by_construction": rigged}, "\n".join(lines), as_json=as_json)


def _as_lines(summary: "Summary", terms: "Terms") -> list[str]:
    from aetherjudge.report.finding import match_table, weighting
    from aetherjudge.report.wording import cluster_p, cost_unit, cost_units, pair_p

    pairs, clusters, cost, cluster = summary.pairs, summary.clusters, summary.cost, terms.cluster
    lines = [
        f"Pairs: {pairs.played} played, {pairs.reused} reused. {cluster.capitalize()}s: {clusters.count}."
    ]
    if summary.differs_from_corpus:
        differing = " and ".join(summary.differs_from_corpus)
        lines.append(f"Played under other {differing} than the corpus was made with.")
    if summary.timed_out:
        lines.append(
            f"TIME RAN OUT after {pairs.finished} of {pairs.planned} pairs. Those that finished are not "
            "a fair sample, so conclude nothing from them; run it again to resume."
        )
    if summary.match:
        lines += [
            "",
            table(("The candidate's match", "[95% interval]"), list(match_table(summary.match).items())),
            "",
        ]
    else:
        lines += ["", *_outcomes(summary, terms)]
    total = terms.scale(clusters.measure) * clusters.total
    lines += [
        f"Tested: the {terms.gain(clusters.measure)}, {total:+.6g} in all",
        f"p by {cluster}: {cluster_p(clusters)} (better in {clusters.better}, worse in {clusters.worse})",
    ]
    if terms.play == "trials":
        lines.append(f"p by pair, on wins (never gates): {pair_p(summary)}")
    lines += filter(None, [weighting(summary, "Here", terms)])
    ratios = [
        (
            cost_unit(unit, terms) + " (gates)" * (unit == cost.unit),
            *(_span(each.of(unit), ".2f") for each in (cost.total, cost.per_decision)),
        )
        for unit in (*cost_units(cost, terms), "wall")
    ]
    latencies = [
        (side, *(f"{ms:.2f}" for ms in (latency.mean_ms, latency.p95_ms, latency.max_ms)))
        for side, latency in summary.latency.items()
        if latency
    ]
    lines += ["", table(("Cost ratio", "in total", "per decision"), ratios)]
    lines += ["", table(("CPU ms a decision", "mean", "p95", "max"), latencies)]
    stamps = ", ".join(f"{name} {digest[:_DIGEST_SHOWN]}" for name, digest in summary.fingerprints.items())
    return [*lines, "", f"Fingerprints: {stamps}", f"Trials digest: {summary.trials_digest}"]


def _outcomes(summary: "Summary", terms: "Terms") -> list[str]:
    from aetherjudge.report.finding import means_table

    rates = summary.rates
    tallies = [("RAW" if terms.strict else "Pairs", summary.raw, _span(rates.raw, ".1%"))]
    if terms.strict:
        tallies.append(("STRICT", summary.strict, _span(rates.strict, ".1%")))
    if terms.play == "trials" and summary.trigger:
        tallies.append(("First decisions differ", summary.trigger, _span(rates.trigger, ".1%")))
    means = table(("Measure", "baseline → candidate", "difference [95%]"), list(means_table(summary, terms)))
    lines = [table(("", "wins-losses-ties", "win rate (95% interval)"), tallies), "", means, ""]
    if defeats := summary.defeats:
        lines.append(
            f"{terms.defeat.capitalize()}s: baseline {defeats.baseline}, candidate {defeats.candidate}"
        )
    return lines


def _span(estimate: "Estimate | None", style: str) -> str:
    if estimate is None:
        return "n/a"
    if estimate.low is None or estimate.high is None:
        return f"{estimate.value:{style}} (no interval)"
    return f"{estimate.value:{style}} ({estimate.low:{style}} to {estimate.high:{style}})"
