"""Bench an engine and judge it in one call, with nothing registered."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import ValidationError

from aetherjudge.bench.collect import BenchResult
from aetherjudge.bench.executor import Executor
from aetherjudge.bench.plan import BenchPlan
from aetherjudge.bench.pool import Pool
from aetherjudge.bench.results import Summary
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.games import GameSpec
from aetherjudge.core.protocol import WorldName
from aetherjudge.core.workspace import find_workspace
from aetherjudge.io.errors import InputError, invalid
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Cell, Evidence, OpenDrift
from aetherjudge.judge.failures import blocking
from aetherjudge.judge.ladder import judge
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.judge.phrases import opening
from aetherjudge.judge.verdict import Judgement, Verdict, with_tags
from aetherjudge.report.finding import bench_finding, weighting
from aetherjudge.report.markup import caveat, styled
from aetherjudge.report.terms import bench_terms
from aetherjudge.study.explore.drawing import as_html, summary_view
from aetherjudge.study.identity import identify_engine, recognised
from aetherjudge.study.lookup import Named, reranks
from aetherjudge.study.paired.evidence import SOUND, run_among, run_of
from aetherjudge.study.resolved import ResolvedPlan, resolve

_UNREGISTERED = (
    "Nothing was registered, so this verdict promotes and rejects no engine, and can be SERIOUS_SIGNAL at "
    "best. For one that counts, put the engine in a module and run `aetherjudge slice new`."
)
_BY_CONSTRUCTION = (
    "The candidate tries the baseline's own plan in rollouts that foresee the exact world, so it cannot lose "
    "there. Use the sampled world."
)


@dataclass(frozen=True, repr=False)
class Assessment:
    """The verdict on one bench that no slice registered."""

    judgement: Judgement
    caveats: tuple[str, ...]
    bench: BenchResult

    @property
    def finding(self) -> str:
        return self.judgement.finding

    @property
    def verdict(self) -> Verdict:
        return self.judgement.verdict

    @property
    def reasons(self) -> tuple[str, ...]:
        return self.judgement.reasons

    @property
    def summary(self) -> Summary:
        return self.bench.summary

    def __repr__(self) -> str:
        verdict = with_tags(self.verdict, self.judgement.tags)
        return "\n".join((self.judgement.finding, verdict, *self.reasons, *self.caveats))

    def _repr_html_(self) -> str:
        caveats = styled(*map(caveat, self.caveats))
        return (
            f"{as_html(self.judgement)}{styled(summary_view(self.summary, bench_terms(self.bench)))}{caveats}"
        )


def judge_engine(
    candidate: Named,
    baseline: Named | None = None,
    corpus: str = "design",
    *,
    criteria: Criteria | Mapping[str, Any] | None = None,
    match: bool = False,
    world: WorldName | None = None,
    seeds: int | None = None,
    limit: int | None = None,
    trial_seconds: float = BenchPlan.trial_seconds,
    game: GameSpec | str | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    fresh: bool = False,
    spend: bool = False,
    workspace: Path | str | None = None,
) -> Assessment:
    """Bench an engine against another, and judge the result. Nothing is registered.

    Args:
        candidate: The engine on trial: a class, a function, an `EngineSpec`, a key, `module:name` or an
            engine file.
        baseline: The engine to beat, named in the same ways. By default, the game's champion.
        corpus: A corpus's id, or its folder.
        criteria: What a slice's `[criteria]` table holds, such as `measure`, `alpha` and `cost_gate`.
        match: The two engines play each other, in a game for two.
        world: `sampled` for real chance, or `exact`. By default `sampled`, or under the paper rule `exact`.
        seeds: Pairs for each snapshot in the sampled world; by default 8, or 1 in a match and for episodes.
        limit: Play only the corpus's first so many snapshots.
        trial_seconds: The wall time after which a trial is lost.
        game: A `GameSpec`, or its name. By default the corpus's own, if that is shipped or installed.
        workers: Processes on this machine; by default, one for each core.
        executor: Workers from `open_executor`, to use instead.
        fresh: Play every pair again, even those in the store.
        spend: Allow a held-out corpus, and let the ledger record the look.
        workspace: By default, the one that holds the current folder.
    """
    home = find_workspace(workspace)
    terms = _criteria(criteria)
    if terms.rule == "paper" and world == "sampled":
        raise InputError("world: the paper rule judges the exact world; remove world, or change the rule")
    found = find_corpus(corpus, home)
    resolved = resolve(
        home,
        baseline,
        candidate,
        found,
        game,
        world=world or ("exact" if terms.rule == "paper" else "sampled"),
        seeds=seeds,
        limit=limit,
        trial_seconds=trial_seconds,
        match=match,
    )
    measures = resolved.plan.measures(resolved.game)
    terms.check(measures)
    guards, terms = measures.guards_of(terms.measure), terms.settled(terms.defaults(measures))
    record_look = resolved.check_held_out(spend, "spend=True")
    with contextlib.ExitStack() as stack:
        executor = executor or stack.enter_context(Pool(workers))
        bench = resolved.judged_by(terms).play(executor, fresh, before_look=record_look)
    return _assess(resolved, bench, terms, guards)


def _assess(resolved: ResolvedPlan, bench: BenchResult, terms: Criteria, guards: Sequence[str]) -> Assessment:
    home, plan, found, game = resolved.workspace, resolved.plan, resolved.corpus, resolved.plan.game
    ledger, profile = read_ledger(home), game.profile
    summary, where, words = bench.summary, f"on the corpus {found.id}", bench_terms(bench)
    # A variant has no key of its own yet, so only its very configuration can have been rejected.
    engines = bench.engines
    subject = identify_engine("", plan.candidate, engines["candidate"])
    burn = ledger.burned(recognised(subject, engines["candidate"], ledger, home)[0], game.name)
    evidence = Evidence(
        Cell(run_of(bench.pairs, summary, where, guards, words)),
        burned_by=burn.slice if burn else None,
        terms=words,
    )
    if doubts := profile.doubts(home):
        clear = bench.pairs.filter(~pl.col("snapshot").is_in(resolved.suspects(doubts)))
        evidence = replace(
            evidence, open_drift=OpenDrift(tuple(doubts), Cell(run_among(clear, terms, where, guards)))
        )
    if summary.errors:
        evidence = blocking(evidence, Cell(run_among(bench.pairs.filter(SOUND), terms, where, guards)), terms)
    caveats = [_UNREGISTERED, *summary.errors, *summary.warnings]
    caveats += filter(None, [weighting(summary, opening(where), evidence.terms)])
    if plan.world == "exact" and not plan.match and reranks(engines["candidate"], engines["baseline"]):
        caveats.append(_BY_CONSTRUCTION)
    if found.manifest.provenance in ("synthetic", "stand-in"):
        caveats.append(f"The corpus {found.id} is {found.manifest.provenance}, not recorded from the game.")
    caveats += profile.caveats
    judgement = replace(judge(evidence, terms), finding=bench_finding(bench, *resolved.names[::-1]))
    return Assessment(judgement, tuple(caveats), bench)


def _criteria(given: Criteria | Mapping[str, Any] | None) -> Criteria:
    try:
        return Criteria.model_validate(given or {})
    except ValidationError as error:
        raise invalid("criteria", error) from error
