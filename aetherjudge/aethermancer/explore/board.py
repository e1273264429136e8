"""A combat drawn as a board. Every colour comes with a word."""

from collections.abc import Mapping, Sequence
from typing import Any

from aetherjudge.aethermancer.combat.view import Combat, Monster
from aetherjudge.report.markup import Html, stack

_STAGGER = {"loses_turn": "staggered: loses a turn", "recovering": "staggered: recovering"}


def board(combat: Combat) -> Html:
    charges = [chip(f"{item.name} ×{item.charges}") for item in combat.artifacts]
    used = [chip("artifact used this round")] if combat.artifact_used else []
    own = _conditions(combat.aethermancer) if combat.aethermancer else []
    return Html('<div class="board">{}</div>').format(
        stack(
            _aether("Enemy Aether", combat.enemy_aether),
            _row("enemies", combat.enemies),
            _row("allies", combat.allies),
            _aether("Our Aether", combat.ally_aether),
            _line("Aethermancer", charges + used + own),
        )
    )


def chip(text: str, kind: str = "") -> Html:
    return Html('<span class="chip {}">{}</span>').format(kind, text)


def _line(label: str, chips: Sequence[Html]) -> Html:
    return Html("<div><small>{}</small> {}</div>").format(label, Html().join(chips) or chip("none"))


def _aether(label: str, pool: Mapping[Any, int]) -> Html:
    return _line(label, [chip(f"{kind.title()} {units}", kind) for kind, units in pool.items() if units])


def _row(side: str, monsters: Sequence[Monster]) -> Html:
    units = (_unit(monster, ally=side == "allies") for monster in monsters)
    return Html('<div class="row {}">{}</div>').format(side, stack(*units))


def _unit(monster: Monster, *, ally: bool) -> Html:
    if monster.captured or not monster.hp:
        fate = "captured" if monster.captured else "dead"
        return Html('<div class="unit gone"><b>{}</b><br><small>{}</small></div>').format(monster.name, fate)
    chips = [
        chip(f"Poise {bar.element.title()} {bar.current}/{bar.max}", bar.element) for bar in monster.poise
    ]
    chips += _conditions(monster)
    if ally and not monster.turns_left:
        chips.append(chip("has acted"))
    intents = (
        Html('<div class="intent">Intends {}{}{}</div>').format(
            each.action, f" → {each.target}" if each.target else "", " (purged)" if each.purged else ""
        )
        for each in monster.intents
    )
    return Html(
        '<div class="unit"><b>{}</b> <small>{}/{}&nbsp;HP</small>'
        '<div class="bar"><div style="width:{:.0%}"></div></div>{}{}</div>'
    ).format(
        monster.name,
        monster.hp,
        monster.max_hp,
        monster.hp / monster.max_hp,
        Html().join(chips),
        stack(*intents),
    )


def _conditions(monster: Monster) -> list[Html]:
    chips = [chip(f"Shield {monster.shield}", "shield")] if monster.shield else []
    stacks = [("corruption", monster.corruption), *monster.statuses.items()]
    chips += [chip(f"{name.replace('_', ' ').title()} {number}") for name, number in stacks if number]
    chips += [chip(f"{minion.name} {minion.essence}") for minion in monster.minions]
    chips += [chip(f"Retaliate: {name}") for name in monster.retaliations]
    return chips + ([chip(_STAGGER[monster.stagger])] if monster.stagger in _STAGGER else [])
