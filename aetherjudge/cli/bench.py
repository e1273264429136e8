"""`aetherjudge bench`."""

import json
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from aetherjudge.cli.corpus import GameOption, game_of, import_from_workspace
from aetherjudge.cli.options import ContentOption
from aetherjudge.cli.output import JsonOption, note, show, table
from aetherjudge.errors import InputError

if TYPE_CHECKING:
    from aetherjudge.bench.results import Summary
    from aetherjudge.bench.run import BenchResult
    from aetherjudge.stats.intervals import Estimate

_Settings = Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="A parameter; repeatable.")]
_DIGEST_SHOWN = 8
_MEASURES = {"strict_wins": "Net STRICT wins", "defeats_saved": "Net defeats saved"}


def bench(
    *,
    baseline: Annotated[str, typer.Option(metavar="KEY", help="An engine's key, or module:factory.")],
    candidate: Annotated[str, typer.Option(metavar="KEY", help="The engine to set against it.")],
    corpus: Annotated[str, typer.Option(metavar="ID", help="A corpus's id, or its folder.")],
    baseline_set: _Settings = None,
    candidate_set: _Settings = None,
    world: Annotated[Literal["exact", "sampled"], typer.Option(help="Without luck, or with.")] = "exact",
    seeds: Annotated[int | None, typer.Option(help="Pairs a snapshot in the sampled world; 8.")] = None,
    seed: Annotated[int, typer.Option(help="Chooses the sampled world's luck.")] = 0,
    engine_seeds: Annotated[tuple[int, int], typer.Option(help="Choose the engines' own streams.")] = (0, 0),
    measure: Annotated[
        Literal["strict_wins", "defeats_saved"], typer.Option(help="What the test by combat adds up.")
    ] = "strict_wins",
    rules: Annotated[str | None, typer.Option(help="A preset or a rules file; the corpus's own.")] = None,
    content: ContentOption = None,
    game: GameOption = None,
    workers: Annotated[int | None, typer.Option(help="Processes; by default, one a core.")] = None,
    limit: Annotated[int | None, typer.Option(help="Play only the first so many snapshots.")] = None,
    trial_seconds: Annotated[float, typer.Option(help="A trial that takes longer is lost.")] = 300,
    budget_seconds: Annotated[float | None, typer.Option(help="Stop playing after this long.")] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Ignore stored trials.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Play two engines on the same snapshots and compare them. It gives figures, and no verdict."""
    from aetherjudge.bench.plan import BenchPlan
    from aetherjudge.bench.pool import Pool
    from aetherjudge.corpus.storage import find_corpus
    from aetherjudge.engines.registry import EngineSpec

    import_from_workspace(baseline, candidate)
    found = find_corpus(corpus)
    plan = BenchPlan(
        EngineSpec(baseline, _parameters("--baseline-set", baseline_set)),
        EngineSpec(candidate, _parameters("--candidate-set", candidate_set)),
        game_of(found, rules, game, content),
        world=world,
        seeds=seeds,
        seed=seed,
        engine_seeds=engine_seeds,
        measure=measure,
        limit=limit,
        trial_seconds=trial_seconds,
        budget_seconds=budget_seconds,
    )
    with Pool(workers) as pool:
        from aetherjudge.bench.run import run_bench

        try:
            result = run_bench(plan, found, executor=pool, fresh=fresh)
        except KeyboardInterrupt:
            note(f"Stopped. Finished pairs are kept: run it again{' without --fresh' * fresh} to resume.")
            raise
    provenance = found.manifest.provenance
    about = {"baseline": baseline, "candidate": candidate, "corpus": found.id, "provenance": provenance}
    title = f"{candidate} against {baseline} on {found.id} ({provenance}), in the {world} world"
    data = {**about, "world": world, **result.summary.model_dump(mode="json"), "errors": _errors(result)}
    show(data, "\n".join([title, *_told(result.summary), *_errors(result)]), as_json=as_json)


def _parameters(option: str, settings: list[str] | None) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for setting in settings or ():
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not name or not equals:
            raise InputError(f"{option} {setting!r}: write it as NAME=VALUE, such as top_k=5")
        if name in parameters:
            raise InputError(f"{option}: {name} is given twice; keep one")
        try:
            parameters[name] = json.loads(text, parse_constant=str)
        except (ValueError, RecursionError):
            parameters[name] = text
    return parameters


def _told(summary: "Summary") -> list[str]:
    from aetherjudge.stats.exact import format_p

    pairs, clusters, cost, rates = summary.pairs, summary.clusters, summary.cost, summary.rates
    lines = [f"Pairs: {pairs.played} played, {pairs.reused} reused. Combats: {clusters.count}."]
    if summary.differs_from_corpus:
        differing = " and ".join(summary.differs_from_corpus)
        lines.append(f"Played under other {differing} than the corpus was made with.")
    if summary.timed_out:
        lines.append(
            f"TIME RAN OUT after {pairs.finished} of {pairs.planned} pairs. Those that finished are not "
            "a fair sample, so conclude nothing from them; run it again to resume."
        )
    tallies = [
        ("RAW", summary.raw, _span(rates.raw, ".1%")),
        ("STRICT", summary.strict, _span(rates.strict, ".1%")),
        ("First decisions differ", summary.trigger, _span(rates.trigger, ".1%")),
    ]
    lines += ["", table(("", "wins-losses-ties", "win rate (95% interval)"), tallies), ""]
    if defeats := summary.defeats:
        lines.append(f"Defeats: baseline {defeats.baseline}, candidate {defeats.candidate}")
    difference = _span(clusters.mean_difference, "+.3f")
    lines += [
        f"{_MEASURES[clusters.measure]}: {clusters.total:+d}; per pair {difference}",
        f"p by combat: {format_p(clusters.p_value)} (better in {clusters.better}, worse in {clusters.worse})",
        f"p by pair: {format_p(summary.p_value)} (overstated, as pairs of one combat are not independent)",
    ]
    ratios = [
        ("Simulator steps", _span(cost.total.steps, ".2f"), _span(cost.per_decision.steps, ".2f")),
        ("CPU time", _span(cost.total.cpu, ".2f"), _span(cost.per_decision.cpu, ".2f")),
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


def _span(estimate: "Estimate | None", style: str) -> str:
    if estimate is None:
        return "n/a"
    if estimate.low is None or estimate.high is None:
        return f"{estimate.value:{style}} (no interval)"
    return f"{estimate.value:{style}} ({estimate.low:{style}} to {estimate.high:{style}})"


def _errors(result: "BenchResult") -> list[str]:
    """Each cause of failure, with its first case."""
    lines = []
    for side, causes in result.summary.failures:
        for cause, count in causes.items():
            first = result.pairs.filter(**{f"{side}_failure": cause}).row(0, named=True)
            lines.append(
                f"FAILED: the {side}, in {count} of its trials ({cause}). "
                f"First on {first['snapshot']}: {first[f'{side}_error']}"
            )
    return lines
