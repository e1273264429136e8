"""The score's weights, in hundredths of a point. A point is about one HP of an enemy.

A name that ends in `_share` is a percentage.
"""

from collections.abc import Mapping

from aetherjudge.io.errors import InputError, unknown
from aetherjudge.jit.records import I64, Record

POINT = 100
_LARGEST = 100_000 * POINT


class Weights(Record):
    # How it ended, and how soon.
    victory: I64 = 8000
    timeout: I64 = -50000
    defeat: I64 = -100000
    round: I64 = -300
    round_survived: I64 = 100

    # The party.
    ally_alive: I64 = 12000
    ally_hp: I64 = 140
    ally_hp_in_danger: I64 = -100
    danger_share: I64 = 40
    ally_shield: I64 = 10
    ally_corruption: I64 = -20
    aethermancer_hp: I64 = 180
    turn_left: I64 = 1400

    # What the enemies have announced. At the horizon there is still a round in which to answer it.
    threat: I64 = -140
    threat_lethal: I64 = -8500
    threat_at_horizon_share: I64 = 50

    # contextual_damage
    enemy_alive: I64 = -3000
    enemy_level: I64 = -200
    enemy_hp: I64 = -100
    enemy_shield: I64 = -25
    focus: I64 = 1800
    doomed_hp_share: I64 = 20
    doomed_alive_share: I64 = 40

    # contextual_dot: damage still to come.
    poison_damage: I64 = 70
    bleed_damage: I64 = 80
    burn_damage: I64 = 55
    shielded_dot_share: I64 = 60
    dot_cap_share: I64 = 75
    enemy_terror: I64 = 110
    enemy_weakness: I64 = 110

    # poise_progress
    poise_progress: I64 = 1300
    staggered: I64 = 2000
    stagger_lingering: I64 = 1100
    champion_poise_share: I64 = 300

    # aether_stock: worth something up to what the party can soon spend.
    aether: I64 = 450
    wild_aether: I64 = 550
    aether_hoarded: I64 = -5
    aether_cap_share: I64 = 130
    enemy_aether: I64 = -50
    enemy_aether_cap: I64 = 600

    # The party's statuses, per stack. Lasting gains fade as the enemies' HP falls below `long_fight_hp`.
    long_fight_hp: I64 = 12000
    stack_cap: I64 = 800
    asset_cap_share: I64 = 70
    ally_power: I64 = 1300
    ally_temp_power: I64 = 230
    ally_force: I64 = 200
    ally_glory: I64 = 300
    ally_dodge: I64 = 180
    ally_sidekick: I64 = 400
    ally_redirect: I64 = 50
    ally_regeneration: I64 = 180
    ally_age: I64 = 150
    ally_cooking: I64 = 120
    ally_burn: I64 = -110
    ally_poison: I64 = -130
    ally_bleed: I64 = -200
    ally_terror: I64 = -80
    ally_weakness: I64 = -170
    ally_retaliate: I64 = 250
    ally_essence: I64 = 600

    # The enemies' statuses, per stack.
    enemy_power: I64 = -450
    enemy_temp_power: I64 = -150
    enemy_force: I64 = -130
    enemy_dodge: I64 = -200
    enemy_sidekick: I64 = -220
    enemy_redirect: I64 = -80
    enemy_regeneration: I64 = -300
    enemy_age: I64 = -50
    enemy_retaliate: I64 = -100
    enemy_essence: I64 = -250

    # Artifacts, and capture, which pays more when the party has HP to spare.
    artifact_charge: I64 = 1900
    capture: I64 = 3000
    least_slack_share: I64 = 30
    most_slack_share: I64 = 120


def resolve_weights(changes: Mapping[str, float]) -> dict[str, int]:
    """Every weight, with `changes` given in points; for a share, as a fraction."""
    table: dict[str, int] = {name: getattr(Weights, name) for name in Weights.__annotations__}
    for name, points in changes.items():
        if name not in table:
            raise InputError(unknown("weight", name, table))
        if not abs(points) * POINT <= _LARGEST:
            raise InputError(f"weight {name} is {points}; keep it within ±{_LARGEST // POINT}")
        table[name] = round(points * POINT)
    return table
