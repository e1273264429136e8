"""Random combats that mix every action and trait, with no regard for the rules of learning."""

import random

from aetherjudge.aethermancer.combat.rules import load_rules
from aetherjudge.aethermancer.combat.view import CAPTURE, Artifact, Combat, Monster, Perks, PoiseBar, Skill

from .compare import Case
from .tables import ACTIONS, ARTIFACTS, FORMS, KINDS, TRAITS, listed

LEARNABLE = [name for name in ACTIONS if not name.startswith("Basic ")]


def deal(seed, most_traits=5):
    rng = random.Random(seed)
    allies = [monster(rng, f"A{slot}", most_traits) for slot in range(rng.choice((1, 2, 3, 3, 3)))]
    enemies = [enemy(rng, f"E{slot + 4}", most_traits) for slot in range(rng.choice((1, 2, 3, 3)))]
    names = [*rng.sample(list(ARTIFACTS), rng.randint(0, 3)), *[CAPTURE] * rng.randint(0, 1)]
    artifacts = [Artifact(name=name, charges=rng.randint(0, 3)) for name in names]
    return Combat(allies=allies, enemies=enemies, artifacts=artifacts)


def monster(rng, name, most_traits, **more):
    form = FORMS[rng.choice(list(FORMS))]
    hp = rng.randint(20, 120)
    actions = [form["basic_action"], *rng.sample(LEARNABLE, rng.randint(1, 4))]
    return Monster(
        name=name,
        form=form["name"],
        level=rng.randint(1, 10),
        elements=listed(form["elements"]),
        types=listed(form["types"]),
        skills=[Skill(name=action) for action in actions],
        traits=rng.sample(list(TRAITS), rng.randint(0, most_traits)),
        perks=perks(rng),
        hp=hp,
        max_hp=hp,
        **more or {"corruption": rng.choice((0, 0, 3, 12))},
    )


def enemy(rng, name, most_traits):
    sizes = [rng.randint(2, 9) for _ in range(rng.choice((0, 1, 1, 1, 1, 2)))]
    poise = [PoiseBar(element=rng.choice((*KINDS, "any")), current=size, max=size) for size in sizes]
    return monster(rng, name, most_traits, poise=poise, champion=rng.random() < 0.15)


def perks(rng):
    flat = ("damage", "defense", "healing", "shielding", "aether", "aether", "crit_damage")
    chosen = {perk: rng.randint(1, 2) for perk in flat if rng.random() < 0.2}
    for perk in ("crit_chance", "evasion"):
        chosen[perk] = [rng.choice((5, 15, 35, 60)) for _ in range(rng.choice((0, 0, 0, 1, 2)))]
    return Perks(**chosen)


def seeds(label, count):
    return random.Random(label).sample(range(10**9), count)


FLIPS = {
    "initiative": True, "status_rounds": 2, "capture_corruption_percent": 10, "aethermancer_hp": 60,
    "round_cap": 3, "enemy_hp_percent": 65, "enemy_poise_percent": 135, "dearest_action_first": False,
    "minions_act_after_host": False, "minion_essence_cost": 2, "minion_limit": 2,
    "basic_attack_has_elements": False, "stagger_lingers": False, "one_free_action_per_monster": True,
    "capture_removes_enemy": False, "income_follows_need": False, "terror_before_crit": False,
    "stagger_rounds_up": False, "affliction_pool": ("bleed", "poison"), "aging_rate": 2,
    "shield_absorbs_burn": False, "shielded_damage_corrupts": True, "shields_expire": False,
    "crit_percent": 75, "stagger_percent": 30, "weakness_reduction": 1, "regeneration_heal": 3,
    "sidekick_damage": 6, "poison_decay": 2, "burn_decay": 1, "bleed_damage": 3, "terror_kept_percent": 25,
    "dodge_every": 3, "power_damage": 2, "reset_round": 2, "kill_interrupts": False,
    "corruption_cap_percent": 5,
}  # fmt: skip
"""A value for each switch that differs from the game's."""


def case(seed, rules=None):
    """Unless the rules are given, a preset, half the time with some switches flipped."""
    rng = random.Random(f"case {seed}")
    if rules is None:
        flips = rng.sample(list(FLIPS), rng.choice((0, 0, 0, 1, 3, 8)))
        preset = rng.choice(("game", "game", "paper"))
        rules = load_rules({"preset": preset} | {switch: FLIPS[switch] for switch in flips})
    mode, policy = (
        rng.choice(("sampled", "sampled", "exact", "expected")),
        rng.choice(("scripted", "scripted", "predicted")),
    )
    return Case(deal(seed, rng.choice((2, 5, 10))), rules, mode, policy, seed)
