"""A league's report: one HTML file that asks the network for nothing."""

from pathlib import Path

import jinja2

from aetherjudge.report import banners
from aetherjudge.report.league.view import COST, STRENGTH, LeagueView
from aetherjudge.report.markup import table
from aetherjudge.report.style import Chart

_HERE = Path(__file__).parent


def render_league(view: LeagueView, figure: Chart) -> str:
    loader = jinja2.FileSystemLoader([_HERE, _HERE.parent / "templates"])
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, keep_trailing_newline=True
    )
    return environment.get_template("league.html.j2").render(
        view=view,
        setting=view.league.setting,
        banner=banners.DIAGNOSTICS,
        figure=figure._repr_mimebundle_()[0],
        strength=table(STRENGTH, view.strength_rows(), labels=2),
        cost=table(COST, view.cost_rows()),
        exemplar=table((), view.exemplar_rows(), labels=2),
    )
