"""Combats dealt so that one rare action or trait is likely to take effect."""

import random
import re
from dataclasses import replace
from functools import cache

from aetherjudge.aethermancer.combat.rules import PRESETS
from aetherjudge.aethermancer.combat.view import CAPTURE, Artifact, Combat, Monster, Perks, Skill

from . import deal
from .tables import rows

ENABLERS = {
    "minion": "summon:",
    "summon": "summon:",
    "sacrifice": "summon:",
    "crit": "force",
    "evade": "dodge",
    "cleansed": "cleanse:",
    "healing": "heal:",
    "denied": "purge:",
    "interrupt": "purge:",
    "debuff": "affliction",
    "wild": "gen:wild",
    "it.hit": "dmg:4:",
    "it.area": "dmg:2:4:enemies",
}
"""For a word in a rule, what to look for among the effects of actions that set it up."""
STATUSES = "age|bleed|burn|dodge|force|poison|power|redirect|regeneration|shield|sidekick|terror|weakness"


@cache
def enabling_actions(text):
    """For each thing that the rule depends on, the actions that bring it about."""
    clues = [clue for word, clue in ENABLERS.items() if word in text]
    clues += [f"{status}:" for status in sorted(set(re.findall(rf"(?<![a-z])({STATUSES})", text)))]
    return [[row["name"] for row in rows("actions") if clue in row["effects"]] for clue in clues]


def rule_of(kind, name):
    table, column = {"action": ("actions", "effects"), "trait": ("traits", "rules")}[kind]
    row = next(row for row in rows(table) if row["name"] == name)
    return row[column] + " wild" * (row.get("cost_wild", "0") != "0")


def case_for(kind, name, attempt):
    """Every monster gets the thing, where it can, with actions that set it up and Aether to spare."""
    seed = random.Random(f"{kind} {name} {attempt}").randrange(10**9)
    rng, case = random.Random(seed), deal.case(seed, PRESETS["game"])
    if kind == "minion":
        kind, name = "action", next(row["name"] for row in rows("actions") if f":{name}:" in row["effects"])
    enablers = enabling_actions(rule_of(kind, name)) if kind in ("action", "trait") else []

    def steered(monster):
        wanted = [name] * (kind == "action") + [rng.choice(actions) for actions in enablers * 2]
        skills = [monster.skills[0], *(Skill(name=action) for action in dict.fromkeys(wanted))][:8]
        changes = {
            "skills": skills if wanted else monster.skills,
            "traits": [name] if kind == "trait" else [],
            "perks": Perks(aether=3, crit_chance=monster.perks.crit_chance),
            "types": [name] if kind == "reset" else monster.types,
        }
        return Monster(**dict(monster) | changes)

    combat = dict(case.combat) | {
        side: map(steered, getattr(case.combat, side)) for side in ("allies", "enemies")
    }
    if kind == "artifact":
        combat["artifacts"] = [Artifact(name=name, charges=2)]
    return replace(case, combat=Combat(**combat), policy="scripted")


SHOWS_SWITCH = {
    "capture_removes_enemy": ("artifact", CAPTURE),
    "minions_act_after_host": ("minion", "fire_lance"),
    "minion_essence_cost": ("minion", "fire_totem"),
    "minion_limit": ("minion", "wind_lance"),
    "one_free_action_per_monster": ("action", "Burn Conversion"),
    "terror_before_crit": ("trait", "Dread and Gore"),
    "terror_kept_percent": ("action", "Shriek"),
    "affliction_pool": ("trait", "Converter"),
    "shield_absorbs_burn": ("trait", "Burning Desire"),
    "kill_interrupts": ("trait", "Exploit"),
    "bleed_damage": ("trait", "Critical Bleed"),
}


def cases_for_switch(switch, rules):
    for attempt, seed in enumerate(deal.seeds(switch, 40)):
        case = case_for(*SHOWS_SWITCH[switch], attempt) if switch in SHOWS_SWITCH else deal.case(seed)
        yield replace(case, rules=rules)
