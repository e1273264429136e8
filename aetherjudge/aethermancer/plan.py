"""The keys of a kind of slice that only Aethermancer has."""

from typing import Literal

from aetherjudge.study.plan import GamePlan


class AethermancerPlan(GamePlan):
    game: Literal["aethermancer"] = "aethermancer"
    rules: str = "game"
