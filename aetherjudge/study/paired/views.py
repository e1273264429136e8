"""The figures and tables that a paired slice's report offers by name."""

from dataclasses import dataclass, field

import polars as pl

from aetherjudge.report.markup import Html
from aetherjudge.study.paired import ablation, boundaries, figures, scaling, sensitivity, story, tables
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


FIGURES = [
    figures.outcomes,
    figures.outcomes_by_cell,
    figures.fallback_classes,
    figures.chain_steps,
    figures.latency,
    figures.cost_by_cell,
    figures.cost_by_corpus,
    figures.cost_by_length,
    ablation.strength_against_cost,
    scaling.strength_by_budget,
    sensitivity.forest,
    boundaries.looks,
]
TABLES = [
    tables.summary_table,
    tables.bench_table,
    tables.sweep_table,
    tables.activity_table,
    tables.deciding_steps,
    tables.replay_summary,
    tables.lengths_table,
    tables.fallback_table,
    tables.gaps_table,
    ablation.ablation_table,
    scaling.scaling_table,
    sensitivity.variants_table,
    one_pair,
]
