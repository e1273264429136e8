"""`Frame`: what the game showed at one moment. Sources yield frames, and recordings store them."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

Provenance = Literal["live", "stand-in"]
Text = Annotated[str, Field(min_length=1, max_length=500)]

STAND_IN_HEADER = "X-AetherJudge"
"""Set to `stand-in` in every reply of the stand-in game."""
STAND_IN_KEY = "StandIn"
"""True in every state that the stand-in game serves, so that the label survives being saved and replayed."""
PERKS_KEY = "StandInPerks"
"""True in the stand-in's states if it deals perks. It does not say which."""


class Frame(BaseModel, frozen=True, extra="forbid"):
    """It holds what the game said, uninterpreted, so that better tables can read it again later."""

    format_version: Literal[1] = 1
    provenance: Provenance
    state: dict[str, Any] | None = None
    """The mod's `/state` in combat. None says that no combat is under way."""
    enemy_actions: dict[str, Any] | None = None
    """The mod's `/combat/enemy-actions` for the same moment."""
    levels: dict[Text, Annotated[int, Field(ge=1, le=100)]] = {}
    """The allies' levels by name, which the mod shows only outside combat."""
    after_gap: bool = False
    """The source was just opened, or was lost: anything may have happened since the last frame."""
    after_skip: bool = False
    """The source stayed open, but a frame before this one could not be read."""

    # Only a hook inside the game can know these.
    combat: Text | None = None
    """A name for the fight."""
    acted: tuple[Text, ...] | None = None
    """The allies that have had their turn this round."""
    moves: Annotated[tuple[Text, ...], Field(max_length=64)] | None = None
    """The player's moves since the last frame, as `ACTOR:ACTION[:TARGET]`."""

    @property
    def hides_perks(self) -> bool:
        """The real game always does. The stand-in has none to hide, unless it says so."""
        return self.provenance == "live" or bool(self.state and self.state.get(PERKS_KEY))

    def as_line(self) -> str:
        """As a stream and a recording hold it: ASCII, with defaults left out, and no line end."""
        said = {name: value for name, value in self if value != Frame.model_fields[name].default}
        return json.dumps({"format_version": self.format_version} | said, separators=(",", ":"))
