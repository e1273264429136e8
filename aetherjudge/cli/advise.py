"""`aetherjudge advise`."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated

import typer

from aetherjudge.cli import states
from aetherjudge.cli.options import ContentOption, RulesOption
from aetherjudge.cli.output import JsonOption, bullets, prints_aside, show
from aetherjudge.cli.workspace import workspace

if TYPE_CHECKING:
    from aetherjudge.aethermancer.live.advice import Advice, Plan


def advise(
    state: states.StateArgument,
    engine: Annotated[
        str | None, typer.Option(metavar="KEY", help="By default, the advisor's production engine.")
    ] = None,
    plans: Annotated[int, typer.Option(min=1, max=32, metavar="N", help="The most plans to show.")] = 3,
    acted: states.ActedOption = None,
    artifact_used: states.ArtifactUsedOption = None,
    recovering: states.RecoveringOption = None,
    rules: RulesOption = "game",
    content: ContentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give the best plans for a saved state of the game."""
    from aetherjudge.judge.ledger.ledger import read_ledger
    from aetherjudge.study.champions import advisor

    # Bad input is refused before the kernels load.
    key, spec = advisor(workspace(), read_ledger(workspace()), engine)
    summary = spec.entry.summary
    saved = states.load(state, content, acted, artifact_used, recovering)

    from aetherjudge.aethermancer.game import Aethermancer
    from aetherjudge.aethermancer.live import advice

    with prints_aside():
        answer = replace(advice.advise(Aethermancer(rules, content), saved, spec, plans), engine=key)
    show(asdict(answer), _as_text(answer, summary), as_json=as_json)


def _as_text(advice: "Advice", summary: str) -> str:
    blocks = [
        advice.board,
        f"Plans of {advice.engine} ({summary}), best first:",
        *(_plan_as_text(number, plan) for number, plan in enumerate(advice.plans, 1)),
        *bullets("Not modelled:", advice.unmodelled),
        *bullets("Assumed:", advice.assumed),
    ]
    return "\n\n".join(blocks)


def _plan_as_text(number: int, plan: "Plan") -> str:
    score = "" if plan.score is None else f", score {plan.score:.1f}"
    totals = f"allies at {plan.after['ally_hp']} HP, enemies at {plan.after['enemy_hp']} HP"
    forecast = f"{plan.outcome}, {totals}" if plan.outcome else totals
    return "\n".join([f"Plan {number}{score}; forecast: {forecast}", *(f"  {move}" for move in plan.moves)])
