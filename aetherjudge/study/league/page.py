"""A league's report: one HTML file that asks the network for nothing."""

from aetherjudge.report import banners
from aetherjudge.report.chart import Chart
from aetherjudge.report.markup import table
from aetherjudge.report.page import template
from aetherjudge.study.league.view import COST, STRENGTH, LeagueView


def render_league(view: LeagueView, figure: Chart) -> str:
    return (
        template("league.html.j2").render(
            view=view,
            setting=view.league.setting,
            banner=banners.DIAGNOSTICS,
            figure=figure.as_image(),
            strength=table(STRENGTH, view.strength_rows(), labels=2),
            cost=table(COST, view.cost_rows()),
            exemplar=table((), view.exemplar_rows(), labels=2),
        )
        + "\n"
    )
