"""What `advise` and `play` share: the saved state, and what the player knows besides."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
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
