"""The base of the slice files whose kind works only with Aethermancer."""

from typing import Literal

from aetherjudge.study.plan import GamePlan


class AethermancerPlan(GamePlan):
    game: Literal["aethermancer"] = "aethermancer"
    rules: str = "game"
