"""`aetherjudge advise` and `aetherjudge play`, which both start from a saved state."""

import textwrap
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aetherjudge.cli.options import ContentOption, RulesOption
from aetherjudge.cli.output import COLUMNS, JsonOption, bullets, note, paragraph, prints_aside, show
from aetherjudge.cli.workspace import workspace

if TYPE_CHECKING:
    from aetherjudge.aethermancer.live.advice import Advice, Plan
    from aetherjudge.aethermancer.mod.reader import SavedState

NOBODY = "none"

StateArgument = Annotated[
    Path, typer.Argument(metavar="STATE", help="A combat state saved from the mod, or - for standard input.")
]
ActedOption = Annotated[
    list[str] | None,
    typer.Option(metavar="ALLY", help=f"An ally that has had its turn; give each of them, or '{NOBODY}'."),
]
ArtifactUsedOption = Annotated[
    bool | None,
    typer.Option("--artifact-used/--artifact-unused", help="Whether this round's artifact has been used."),
]
RecoveringOption = Annotated[
    list[str] | None,
    typer.Option(metavar="ENEMY", help="An enemy staggered in the last round, which will act in this one."),
]


def load(
    path: Path,
    content: Path | None,
    acted: list[str] | None,
    artifact_used: bool | None,
    recovering: list[str] | None,
) -> "SavedState":
    from aetherjudge.aethermancer.combat.content import load_content
    from aetherjudge.aethermancer.mod.reader import read_state
    from aetherjudge.aethermancer.mod.turns import Known

    allies = [name for name in acted if name.casefold() != NOBODY] if acted else None
    return read_state(path, load_content(content), Known(allies, artifact_used, recovering or ()))


def advise(
    state: StateArgument,
    engine: Annotated[
        str | None, typer.Option(metavar="KEY", help="By default, the advisor's production engine.")
    ] = None,
    plans: Annotated[int, typer.Option(min=1, max=32, metavar="N", help="The most plans to show.")] = 3,
    acted: ActedOption = None,
    artifact_used: ArtifactUsedOption = None,
    recovering: RecoveringOption = None,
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
    saved = load(state, content, acted, artifact_used, recovering)

    from aetherjudge.aethermancer.game import Aethermancer
    from aetherjudge.aethermancer.live import advice

    with prints_aside():
        answer = replace(advice.advise(Aethermancer(rules, content), saved, spec, plans), engine=key)
    show(asdict(answer), _as_text(answer, summary), as_json=as_json)


def _as_text(advice: "Advice", summary: str) -> str:
    from aetherjudge.aethermancer.live.forecast import CAVEAT

    blocks = [
        advice.board,
        *filter(None, [advice.aim]),
        f"Plans of {advice.engine} ({summary}), best first:",
        *(_plan_as_text(number, plan) for number, plan in enumerate(advice.plans, 1)),
        paragraph(CAVEAT),
        *bullets("Not modelled:", advice.unmodelled),
        *bullets("Assumed:", advice.assumed),
    ]
    return "\n\n".join(blocks)


def _plan_as_text(number: int, plan: "Plan") -> str:
    then = f"{plan.outcome}, with HP" if plan.outcome else "HP"
    told = [f"Forecast cost: {plan.cost}.", f"Then {then}: {plan.health}.", plan.why_it_leads]
    moves = [f"  {step}. {move}" for step, move in enumerate(plan.moves, 1)]
    return "\n".join([f"Plan {number}", *moves, *(_indented(line) for line in told if line)])


def _indented(text: str) -> str:
    return textwrap.fill(text, COLUMNS, initial_indent="  ", subsequent_indent="    ")


def play(
    state: StateArgument,
    move: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ACTOR:ACTION[:TARGET]",
            help="Give each move in order. An artifact's actor is Aethermancer.",
        ),
    ] = None,
    acted: ActedOption = None,
    artifact_used: ArtifactUsedOption = None,
    recovering: RecoveringOption = None,
    rules: RulesOption = "game",
    content: ContentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play moves on a saved state, and print the new state.

    The state is JSON with or without --json. What happened is told on standard error, unless --json is given.
    """
    saved = load(state, content, acted, artifact_used, recovering)

    from aetherjudge.aethermancer.game import Aethermancer
    from aetherjudge.aethermancer.live import moves

    played = moves.play(Aethermancer(rules, content), saved, move or ())
    show(played.state, "", as_json=True)
    blocks = bullets("Not modelled:", played.unmodelled)
    if not as_json:
        story = ["\n".join(played.events)] if played.events else []
        blocks = [*story, *blocks, *bullets("Assumed:", saved.assumed)]
    if blocks:
        note("\n\n".join(blocks))
