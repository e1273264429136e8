"""`aetherjudge play`."""

from typing import Annotated

import typer

from aetherjudge.cli import states
from aetherjudge.cli.options import ContentOption, RulesOption
from aetherjudge.cli.output import JsonOption, bullets, note, show


def play(
    state: states.StateArgument,
    move: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ACTOR:ACTION[:TARGET]",
            help="Give each move in order. An artifact's actor is Aethermancer.",
        ),
    ] = None,
    acted: states.ActedOption = None,
    artifact_used: states.ArtifactUsedOption = None,
    recovering: states.RecoveringOption = None,
    rules: RulesOption = "game",
    content: ContentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play moves on a saved state, and print the new state.

    The state is JSON with or without --json. What happened is told on standard error, unless --json is given.
    """
    saved = states.load(state, content, acted, artifact_used, recovering)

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
