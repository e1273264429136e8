"""A combat in words: the board, and the event log."""

import itertools
from collections import Counter
from typing import Any

from aetherjudge.aethermancer.combat.codes import aether, event, flag, status
from aetherjudge.aethermancer.combat.linker import Linked
from aetherjudge.aethermancer.combat.state import NOBODY
from aetherjudge.aethermancer.combat.view import Combat, Monster

_STATUSES = ["Temporary Power" if name == "temp_power" else name.title() for name in status.CODES]
_KINDS = [name.title() for name in aether.CODES]
_SENTENCES = {
    event.ROUND: "Round {amount} begins.",
    event.FOLLOWS_UP: "{actor} follows up on {target}.",
    event.REDIRECTS: "  {actor} draws the attack.",
    event.EVADE: "  {actor} evades a hit.",
    event.SHIELD: "  {actor} gains {amount} Shield.",
    event.HEALING: "  {actor} is healed for {amount} (now {subject} HP).",
    event.CLEANSED: "  {actor} is cleansed of {amount}.",
    event.POISE_LOST: "  {actor} loses {amount} Poise ({subject} left).",
    event.STAGGERED: "  {actor} is staggered.",
    event.PURGED: "  {actor} can no longer pay for its action.",
    event.CORRUPTED: "  {actor} gains {amount} Corruption.",
    event.REACTIVATED: "  {actor} gets another turn.",
    event.CAPTURED: "  {actor} is captured.",
    event.DEATH: "  {actor} dies.",
    event.LOSES_TURN: "{actor} is staggered, and loses its turn.",
    event.RESETS: "{actor} resets its Poise.",
}
_AETHER_VERBS = {event.AETHER_MADE: "make", event.AETHER_SPENT: "spend", event.AETHER_DENIED: "take away"}
_MINION_SENTENCES = {
    event.SUMMON: "  {actor} hosts a {minion} with {amount} Essence.",
    event.MINION_ACTS: "{actor}'s {minion} acts.",
    event.MINION_DEATH: "  {actor}'s {minion} dies.",
}


def narrate(log: Any, linked: Linked) -> list[str]:
    """One sentence for each event worth telling. Those that follow from an action are indented."""
    items = (dict(zip(log.dtype.names, item, strict=True)) for item in log.tolist())
    told = [(item, text) for item in items if (text := _sentence(item, linked))]
    sentences = []
    for (kind, side), run in itertools.groupby(told, lambda pair: (pair[0]["kind"], pair[0]["actor"] >> 2)):
        if kind not in _AETHER_VERBS:
            sentences += [text for _, text in run]
            continue
        units: Counter[str] = Counter()
        for item, text in run:
            units[text] += item["amount"]
        listed = ", ".join(f"{count} {name}" for name, count in units.items())
        sentences.append(f"  The {'enemies' if side else 'allies'} {_AETHER_VERBS[kind]} {listed} Aether.")
    return sentences


def _sentence(item: dict[str, int], linked: Linked) -> str:
    """For Aether, only its kind: `narrate` tells a run of those in one sentence."""
    kind, amount, same = item["kind"], item["amount"], item["same"]
    actor = linked.names[item["actor"]]
    target = linked.names[item["target"]] if item["target"] != NOBODY else ""
    if kind in _SENTENCES:
        return _SENTENCES[kind].format(actor=actor, target=target, amount=amount, subject=item["subject"])
    if kind in _MINION_SENTENCES:
        minion = linked.minion_names[same].replace("_", " ").title()
        return _MINION_SENTENCES[kind].format(actor=actor, minion=minion, amount=amount)
    if kind in _AETHER_VERBS:
        return _KINDS[same]
    if kind == event.USES:
        return f"{actor} uses {linked.skills[item['actor']][same].name}{f' on {target}' if target else ''}."
    if kind == event.TRIGGERS:
        return f"  {actor}'s {linked.program_names[same]} is set off."
    if kind == event.DAMAGED:
        cause = "" if item["source"] != NOBODY else " from a debuff"
        critical = " critical" if item["it"] & flag.CRIT else ""
        return f"  {actor} takes {amount}{critical} damage{cause} ({item['subject']} HP left)."
    if event.GAINED <= kind < event.USED:
        return f"  {actor} gains {amount} {_STATUSES[same]}."
    return ""


def describe(combat: Combat) -> str:
    def pool(stock: Any) -> str:
        return ", ".join(f"{units} {kind.title()}" for kind, units in stock.items()) or "none"

    hurtable = [combat.aethermancer] if combat.aethermancer and combat.aethermancer.max_hp > 1 else []
    charges = ", ".join(f"{artifact.name} x{artifact.charges}" for artifact in combat.artifacts)
    return "\n".join(
        [
            f"Round {combat.round}. Aether: {pool(combat.ally_aether)}. Artifacts: {charges or 'none'}.",
            *map(_monster_line, [*combat.allies, *hurtable]),
            f"Enemies. Aether: {pool(combat.enemy_aether)}.",
            *map(_monster_line, combat.enemies),
        ]
    )


def _monster_line(monster: Monster) -> str:
    if monster.captured or not monster.hp:
        return f"  {monster.name}: {'captured' if monster.captured else 'dead'}"
    facts = [f"{monster.hp}/{monster.max_hp} HP"]
    facts += [f"{monster.shield} Shield"] if monster.shield else []
    facts += [f"{bar.element.title()} Poise {bar.current}/{bar.max}" for bar in monster.poise]
    facts += ["staggered"] if monster.stagger != "none" else []
    facts += [f"{stacks} {_STATUSES[status.CODES[name]]}" for name, stacks in monster.statuses.items()]
    facts += [f"{minion.name.replace('_', ' ').title()} ({minion.essence})" for minion in monster.minions]
    for intent in monster.intents if monster.stagger != "loses_turn" else ():
        action = f"{intent.action} (purged)" if intent.purged else intent.action
        facts.append(f"intends {action}{f' on {intent.target}' if intent.target else ''}")
    return f"  {monster.name}: {', '.join(facts)}"
