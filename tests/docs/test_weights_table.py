"""The manual lists every weight, as a user would type it."""

import re
from pathlib import Path

from aetherjudge.aethermancer.engines.weights import resolve_weights

PAGE = (Path(__file__).parents[2] / "docs/engines.md").read_text(encoding="utf-8")


def test_typing_the_listed_weights_gives_the_defaults():
    table = PAGE.partition("| Term | Weights")[2].partition("\n\n")[0]
    typed = {name: float(value) for name, value in re.findall(r"`(\w+) = (\S+)`", table)}
    assert typed.keys() == resolve_weights({}).keys()
    assert resolve_weights(typed) == resolve_weights({})
