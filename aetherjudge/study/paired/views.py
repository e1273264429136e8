"""The figures and tables that a paired slice's report offers by name."""

from dataclasses import dataclass, field
from typing import cast

import polars as pl

from aetherjudge.report.markup import Html
from aetherjudge.report.views import needs
from aetherjudge.study.paired import boundaries, figures, overview, sensitivity, story, tables
from aetherjudge.study.paired.plan import PairedPlan
from aetherjudge.study.paired.record import Bench, PairedRecord, Results
from aetherjudge.study.reports import Report


@dataclass(frozen=True)
class OpenResults(Results):
    """Results whose pairs load from the report on demand, so that only those may need playing again."""

    report: Report = field(repr=False)

    def pairs(self, bench: Bench) -> pl.DataFrame:
        return self.report.frame(bench.cell, bench.role)


def read(report: Report) -> OpenResults:
    return OpenResults(PairedRecord.read(report.folder), pl.DataFrame(), report)


def one_pair(results: OpenResults) -> Html:
    return story.one_pair(results, results.report.folder)


def _plan(results: OpenResults) -> PairedPlan:
    return cast(PairedPlan, getattr(results.report, "plan", None))


_ablation = needs(
    "cells that each switch off a mechanism of the baseline", lambda each: _plan(each).is_ablation
)
_budget = needs(
    "cells that each give one parameter another number",
    lambda each: overview.budgets(each) or "scaling" in _plan(each).notebooks,
)
_variants = needs(
    "cells with rules of their own",
    lambda each: each.record.cell_rules or "sensitivity" in _plan(each).notebooks,
)
_match = needs("a match", lambda each: each.record.play == "match")
_strict = needs("a game whose endings are compared in several steps", lambda each: each.record.terms.strict)
_looks = needs("planned looks, which a replay of over 100 clusters has", lambda each: each.record.looks)

FIGURES = [
    overview.gain_and_cost,
    figures.outcomes,
    figures.outcomes_by_cell,
    _match(figures.pentanomial),
    figures.scores,
    _strict(figures.fallback_classes),
    figures.chain_steps,
    figures.latency,
    figures.cost_by_cell,
    figures.cost_by_corpus,
    figures.cost_by_length,
    _ablation(overview.strength_against_cost),
    _budget(overview.strength_by_budget),
    _variants(overview.forest),
    _looks(boundaries.looks),
]
TABLES = [
    tables.summary_table,
    tables.bench_table,
    tables.sweep_table,
    _variants(sensitivity.variants_table),
    one_pair,
]
