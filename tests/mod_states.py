"""Invented states in the mod's format."""

import json

KINDS = ("Fire", "Water", "Earth", "Wind", "Wild")


def aether(**amounts):
    return {kind: amounts.get(kind.lower(), 0) for kind in KINDS}


def skill(name, tooltip="", usable=True, **cost):
    return {"Name": name, "Description": tooltip, "Cost": aether(**cost), "CanUse": usable}


def trait(name, text=""):
    return {"Name": name, "Description": text, "IsSignature": False, "IsAura": False}


def stacks(name, count):
    return {"Name": name, "Stacks": count}


def monster(name, hp, **fields):
    plain = {"Name": name, "Hp": hp, "MaxHp": 50, "Shield": 0, "Corruption": 0, "IsDead": hp == 0}
    return plain | {"Elements": [], "Types": [], "Buffs": [], "Debuffs": [], "Traits": []} | fields


def ally(name, *skills, hp=40, **fields):
    basic = skill("Basic Attack", "2 x 2 damage against target enemy.")
    return monster(name, hp, Skills=[basic, *skills], **fields)


def enemy(name, hp=30, intent=("Basic Attack", "Jotunn"), **fields):
    intended = {"IntendedAction": {"Skill": intent[0], "Target": intent[1]}} if intent else {}
    poise = [{"Element": "Water", "Current": 5, "Max": 6}]
    return monster(name, hp, **{"Staggered": False, "Poise": poise} | intended | fields)


def item(name, charges, tooltip="", usable=True, target="SingleAlly"):
    limits = {"CurrentCharges": charges, "MaxCharges": 4}
    return {"Name": name, "Description": tooltip} | limits | {"CanUse": usable, "TargetType": target}


def state(**fields):
    ice_smash = skill("Ice Smash", "3 x 3 Water damage against target enemy.", water=1)
    plain = {
        "Round": 2,
        "CurrentActorIndex": 0,
        "PlayerAether": aether(water=2, fire=1),
        "EnemyAether": aether(earth=2, fire=2, wind=2),
        "Allies": [ally("Jotunn", ice_smash), ally("Nixe", hp=21)],
        "Enemies": [enemy("Naga"), enemy("Serket", intent=("Stone Punch", "Nixe"))],
        "Consumables": [item("Monster Flask", 2, "Heals target ally for 18.")],
        "Gold": 5,
    } | fields
    charged = [each for each in plain["Consumables"] if each["CurrentCharges"]]
    artifacts = [{key: value for key, value in each.items() if key != "CanUse"} for each in charged]
    return plain | {"Artifacts": artifacts, "Phase": plain.get("Phase", "Combat")}


def dialect_b(newest):
    older = json.loads(json.dumps(newest)) | {"ReadyForInput": True, "InputStatus": "Ready"}
    for key in ("Allies", "Enemies", "Consumables", "Artifacts"):
        for index, entry in enumerate(older[key]):
            entry["Index"] = index
            entry.pop("Elements", None)
            entry.pop("Types", None)
            for slot, each in enumerate(entry.get("Skills", ())):
                each |= {"Index": slot, "Category": "attack", "SubTypes": ["damaging"]}
    return older


def dialect_a(newest):
    def camel(node):
        if isinstance(node, list):
            return [camel(each) for each in node]
        if not isinstance(node, dict):
            return node
        older = {key[0].lower() + key[1:]: camel(value) for key, value in node.items()}
        if "wild" in older:
            older["neutral"] = 0
        if "skills" in older:
            older["staggered"] = False
        if older.get("description"):
            first, _, rest = older["description"].partition(" ")
            older["description"] = f"<color=#ffffffff>[{first}]</color>\n{rest} <i></i>"
        return older

    return camel(dialect_b(newest)) | {"phase": "COMBAT", "isPlayerTurn": True, "combatResult": None}


def saved_as(folder, data, name="state.json"):
    path = folder / name
    path.write_text(data if isinstance(data, str) else json.dumps(data), encoding="utf-8")
    return path
