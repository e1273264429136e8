"""The space of the weight search: a log factor on each weight, and one on each family of weights."""

import math
from collections.abc import Mapping, Sequence

from aetherjudge.aethermancer.engines.weights import POINT, resolve_weights

HELD = (
    # The unit, the endings that must stay worst, and counts of stacks.
    "enemy_hp", "timeout", "defeat", "stack_cap", "enemy_aether_cap",
    # These price what outlasts a combat. A grade sees one combat, and would give it all away.
    "artifact_charge", "capture", "least_slack_share", "most_slack_share", "ally_corruption",
)  # fmt: skip
FREE = tuple(name for name in resolve_weights({}) if name not in HELD)

_STATUSES = FREE[FREE.index("ally_power") :]
# Weights that make sense only against each other. One step along a family would take many single ones.
_FAMILIES = (
    (
        "ally_alive", "ally_hp", "ally_hp_in_danger", "ally_shield", "aethermancer_hp", "threat",
        "threat_lethal",
    ),
    ("poison_damage", "bleed_damage", "burn_damage", "enemy_terror", "enemy_weakness"),
    ("poise_progress", "staggered", "stagger_lingering"),
    ("aether", "wild_aether"),
    tuple(name for name in _STATUSES if name.startswith("ally_")),
    tuple(name for name in _STATUSES if name.startswith("enemy_")),
)  # fmt: skip
DIMENSIONS = len(FREE) + len(_FAMILIES)

_PARTS_OF_A_WHOLE = (
    "danger_share", "doomed_hp_share", "doomed_alive_share", "shielded_dot_share", "dot_cap_share",
    "asset_cap_share",
)  # fmt: skip
_FARTHEST = 3.0
_MOST_POINTS = 100_000


def weights_at(place: Sequence[float], start: Mapping[str, float]) -> dict[str, float]:
    """Every weight, in points. At the origin they are the beam's, with the changes in `start`."""
    logs = dict(zip(FREE, place, strict=False))
    for family, shift in zip(_FAMILIES, place[len(FREE) :], strict=True):
        for name in family:
            logs[name] += shift
    weights = {}
    for name, value in resolve_weights(start).items():
        factor = math.exp(min(max(logs.get(name, 0), -_FARTHEST), _FARTHEST))
        most = 1 if name in _PARTS_OF_A_WHOLE else _MOST_POINTS
        weights[name] = min(max(round(value * factor) / POINT, -_MOST_POINTS), most)
    return weights
