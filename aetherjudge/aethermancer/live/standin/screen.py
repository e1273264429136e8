"""Turn a simulator position into the JSON that the mod would serve, hiding all that it hides."""

from collections.abc import Sequence

from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.combat.view import AETHERMANCER, CAPTURE, Combat, Intent, Monster
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.frames import PERKS_KEY, STAND_IN_KEY
from aetherjudge.aethermancer.live.standin import wording
from aetherjudge.aethermancer.mod import wire
from aetherjudge.aethermancer.mod.abilities import Bonuses, bonuses
from aetherjudge.aethermancer.mod.names import species_of
from aetherjudge.aethermancer.mod.turns import affordable
from aetherjudge.aethermancer.mod.writer import Json, write_state

_TARGET_TYPES = {
    "enemy": "SingleEnemy",
    "ally": "SingleAlly",
    "all_enemies": "AllEnemies",
    "none": "SelfOrOwner",
}
_PARTY_KEYS = ("Name", "Hp", "MaxHp", "Elements", "Types", "Traits")


class ModScreen:
    def __init__(self, game: Aethermancer, perks: bool = False) -> None:
        self._marks = {STAND_IN_KEY: True} | ({PERKS_KEY: True} if perks else {})
        self._game = game
        self._content = game.content

    def combat(self, position: Position) -> tuple[Json, Json]:
        """The replies of `/state` and `/combat/enemy-actions`."""
        game, combat = self._game, position.view()
        usable = {(actor, action) for actor, action in game.usable_actions(position) if actor == AETHERMANCER}
        usable |= {
            (ally.name, skill.name)
            for ally in combat.allies
            for skill in ally.skills
            if _alive(ally) and affordable(self._content.actions[skill.name].cost, combat.ally_aether)
        }
        state = self._state(combat, usable, game.outcome(position))
        listed = [self._enemy(index, combat) for index in range(len(combat.enemies))]
        return state, {"success": True, "enemies": listed}

    def exploration(self, combat: Combat) -> Json:
        """The screen outside a combat, with that combat's party."""
        state = self._state(combat, set(), None)
        party = []
        for ally, shown in zip(combat.allies, state["Allies"], strict=True):
            actions = [
                {key: skill[key] for key in ("Name", "Description", "Cost")}
                | {"TargetType": self._target_type(skill["Name"])}
                | {"Elements": self._elements(skill["Name"])}
                for skill in shown["Skills"]
            ]
            member = {key: shown[key] for key in _PARTY_KEYS}
            party.append(member | {"Level": ally.level, "ExpNeeded": 0, "Actions": actions})
        return {
            "Player": {"X": 0.0, "Y": 0.0, "Z": 0.0},
            "Area": "StandIn",
            "Zone": 0,
            "CanStartRun": False,
            "Gold": 0,
            "Party": party,
            "Artifacts": state["Artifacts"],
            "MonsterGroups": [],
            "Interactables": [],
            STAND_IN_KEY: True,
            "Phase": "Exploration",
        }

    def _state(self, combat: Combat, usable: set[tuple[str, str]], outcome: str | None) -> Json:
        state = write_state(combat, self._content, usable, outcome=outcome)
        for ally, shown in zip(combat.allies, state["Allies"], strict=True):
            for skill, raw in zip(shown["Skills"], self._tooltips(ally, combat.allies), strict=True):
                skill["Description"] = wording.cleaned(raw)
        for monster, shown in zip(
            combat.allies + combat.enemies, state["Allies"] + state["Enemies"], strict=True
        ):
            for name, trait in zip(monster.traits, shown["Traits"], strict=True):
                row = self._content.traits.get(name)
                trait["Description"] = wording.cleaned(row.rule_text) if row else ""
        for item in state["Consumables"] + state["Artifacts"]:
            item["Description"] = self._item_text(item["Name"])
        kept = {key: value for key, value in state.items() if key not in (wire.OUR_KEY, "Phase")}
        return kept | {"Gold": 0, **self._marks, "Phase": "Combat"}

    def _item_text(self, name: str) -> str:
        if name == CAPTURE:
            return "Captures a staggered enemy."
        row = self._content.artifacts[name]
        return wording.cleaned(wording.tooltip(row.effects, row, Bonuses()))

    def _tooltips(self, monster: Monster, side: Sequence[Monster]) -> list[str]:
        team = [trait for each in side if _alive(each) for trait in each.traits]
        bonus = bonuses(monster.statuses, monster.traits, team, self._content)
        perks = {"dmg": monster.perks.damage, "heal": monster.perks.healing}
        bonus = Bonuses({op: amount + perks[op] for op, amount in bonus.fixed.items()}, bonus.varying)
        rows = [(skill, self._content.actions[skill.name]) for skill in monster.skills]
        return [
            wording.tooltip(skill.effects or row.effects, row, bonus, monster.elements) for skill, row in rows
        ]

    def _target_type(self, action: str) -> str:
        return _TARGET_TYPES[self._content.actions[action].target]

    def _elements(self, action: str) -> list[str]:
        return [element.title() for element in self._content.actions[action].elements] or ["Neutral"]

    def _enemy(self, index: int, combat: Combat) -> Json:
        enemy = combat.enemies[index]
        intents = enemy.intents if _alive(enemy) else ()
        names = [skill.name for skill in enemy.skills]
        texts = dict(zip(names, self._tooltips(enemy, combat.enemies), strict=True))
        skills = [
            {
                "index": place,
                "name": name,
                "description": texts[name],
                "targetType": self._target_type(name),
                "elements": self._elements(name),
                "canUse": _alive(enemy) and affordable(self._content.actions[name].cost, combat.enemy_aether),
                **wording.damage(texts[name]),
            }
            for place, name in enumerate(names)
        ]
        return {
            "index": index,
            "name": species_of(enemy.name),
            "hp": enemy.hp if _alive(enemy) else 0,
            "maxHp": enemy.max_hp,
            "intentions": [self._intention(each, texts[each.action], combat) for each in intents],
            "skills": skills,
        }

    def _intention(self, intent: Intent, raw: str, combat: Combat) -> Json:
        places = {
            each.name: place for side in (combat.allies, combat.enemies) for place, each in enumerate(side)
        }
        target = species_of(intent.target or "unknown")
        if self._content.actions[intent.action].target == "all_enemies":
            target = f"[{sum(map(_alive, combat.allies))} targets]"
        damage = wording.damage(raw)
        return {
            "skillName": intent.action,
            "targetName": target,
            "targetIndex": places.get(intent.target or "", -1),
            # The mod copies these two from the game's preview, so they say nothing of what has happened.
            "isPurged": False,
            "isStaggered": False,
            **(damage if damage["totalDamage"] else {}),
        }


def _alive(monster: Monster) -> bool:
    return monster.hp > 0 and not monster.captured
