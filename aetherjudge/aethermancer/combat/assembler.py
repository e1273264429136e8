"""Writing parsed programs, triggers and modifiers into a combat's Setup."""

from dataclasses import replace
from typing import Any

import numpy as np

from aetherjudge.aethermancer.combat.codes import aether, event, flag, op, stat, status, term
from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.fusing import NAMED, fused
from aetherjudge.aethermancer.combat.notation import syntax
from aetherjudge.aethermancer.combat.notation.effects import element_bits
from aetherjudge.aethermancer.combat.notation.expressions import EVENTS, PERIODS, flags_needed, simplified
from aetherjudge.aethermancer.combat.setup import BY_ACTOR, BY_SAME, BY_SOURCE, NO_KEY, Setup
from aetherjudge.aethermancer.combat.state import (
    AETHERMANCER_SLOT,
    ENEMY_SIDE,
    MAX_COUNTERS,
    NOBODY,
    PLAYER_SIDE,
    UNITS,
)
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.jit.records import dtype_of

_KEYS = {None: NO_KEY, "actor": BY_ACTOR, "source": BY_SOURCE, "same": BY_SAME}
_REQUIREMENTS = (op.PAY, op.SACRIFICE, op.REACTIVATE, op.CAPTURE)
_SLOT_NAMES = ("ally1", "ally2", "ally3", "aethermancer", "enemy1", "enemy2", "enemy3")
_EVENT_NAMES = {codes[0]: name for name, codes in EVENTS.items() if len(codes) == 1}

CounterName = tuple[int, str]
"""The slot of the unit that a counter belongs to, and its name in that unit's view."""


def is_required(step: syntax.Step, item: syntax.Op) -> bool:
    return step.guard == op.ALWAYS and item.code in _REQUIREMENTS


def _covered(scope: str, holder: int) -> int:
    own, other = (PLAYER_SIDE, ENEMY_SIDE) if holder <= AETHERMANCER_SLOT else (ENEMY_SIDE, PLAYER_SIDE)
    return {"own": 1 << holder, "mod": 1 << holder, "team": own, "enemy": other, "any": own | other}[scope]


class Assembler:
    """Fills one Setup. Call `finish` last: counters get their places only when all are known."""

    def __init__(self, content: Content) -> None:
        self.setup: Any = np.zeros(1, dtype_of(Setup))[0]
        self.setup["heard"][event.FIRST_JOB :] = flag.ANY
        self.program_names: list[str] = []
        self.minion_names: list[str] = []
        self.granted: dict[str, int] = {}
        self.counter_names: list[CounterName] = []
        self._content = content
        self._used: dict[str, int] = {}
        self._selectors: dict[syntax.Selector, int] = {}
        self._programs: dict[tuple[str, syntax.Effects, int], int] = {}
        self._modifiers: list[tuple[syntax.Modifier, int, int]] = []
        self._triggers: list[tuple[syntax.Trigger, int, str]] = []
        self._tally_terms: dict[syntax.Tally, list[int]] = {}

    def program(self, name: str, effects: syntax.Effects, elements: int) -> int:
        key = (name, effects, elements)
        if key not in self._programs:
            index = self._programs[key] = self._reserve("programs", 1)
            self.program_names.append(name)
            start = self._reserve("steps", len(effects))
            for place, step in enumerate(effects, start):
                self.setup["steps"][place] = self._step(name, step, elements)
            attack = syntax.first_attack(effects)
            if attack is not None and not elements:
                elements = max(0, attack.elements)
            aim = self._selector(attack.who) if attack else NOBODY
            self.setup["programs"][index] = (start, start + len(effects), aim, elements)
        return self._programs[key]

    def minion(self, name: str) -> int:
        if name not in self.minion_names:
            if name not in self._content.minions:
                raise InputError(unknown("minion", name, self._content.minions))
            row, kind = self._content.minions[name], self._reserve("minion_kinds", 1)
            self.minion_names.append(name)
            effects, modifier = row.parsed
            health = 0
            if modifier is not None and modifier.stat == stat.HEALTH:
                health = self._expression(modifier.value)[2]
            elif modifier is not None:
                self._modifiers += [(modifier, host, kind) for host in range(UNITS)]
            self.setup["minion_kinds"][kind] = (
                self.program(name, effects, element_bits(row.elements)),
                health,
            )
        return self.minion_names.index(name)

    def modifier(self, modifier: syntax.Modifier, holder: int) -> None:
        self._modifiers.append((modifier, holder, NOBODY))

    def trait(self, name: str, rules: syntax.TraitRules, holder: int) -> None:
        for modifier in rules.modifiers:
            self.modifier(modifier, holder)
        for number, trigger in enumerate(rules.triggers, 1):
            index = self._reserve("triggers", 1)
            self._triggers.append((trigger, holder, f"{name} {number}"))
            program, passes = self.program(name, trigger.effects, 0), self._expression(trigger.passes)
            needs = flags_needed(trigger.passes)
            self.setup["triggers"][index] = (
                holder, _KEYS[trigger.limit_key], program, trigger.every, 0, trigger.limit, 0, needs, passes,
            )  # fmt: skip
            self.setup["triggers_of"][holder >> 2] |= 1 << index
            for prefix, kind in trigger.watches:
                actors = [slot for slot in range(UNITS) if _covered(prefix, holder) >> slot & 1]
                self.setup["listeners"][kind][actors] |= 1 << index
                self.setup["heard"][kind][actors] |= needs

    def finish(self) -> None:
        self._place_modifiers()
        self.setup["minion_kind_count"] = len(self.minion_names)
        self._place_counters()

    def _place_modifiers(self) -> None:
        runs: dict[tuple[int, int], list[int]] = {}
        for modifier, holder, minion in sorted(self._modifiers, key=lambda entry: entry[0].stat):
            index, covers = (
                self._reserve("modifiers", 1),
                _covered(modifier.scope.removesuffix("_mod"), holder),
            )
            value, times = self._expression(modifier.value), self._expression(modifier.times)
            self.setup["modifiers"][index] = (holder, minion, value, times)
            is_plain = minion == NOBODY and value[0] == value[1] and times == (0, 0, 1)
            for unit in (unit for unit in range(UNITS) if covers >> unit & 1):
                self.setup["modified"][unit] |= 1 << modifier.stat
                if is_plain and unit == holder and modifier.stat not in stat.ODDS:
                    self.setup["stats"]["fixed"][unit, modifier.stat] += value[2]
                else:
                    runs.setdefault((unit, modifier.stat), []).append(index)
        for place, run in runs.items():
            start = self._reserve("covering", len(run))
            self.setup["covering"][start : start + len(run)] = run
            self.setup["stats"]["start"][place], self.setup["stats"]["end"][place] = start, start + len(run)

    def _place_counters(self) -> None:
        carried = [tally for tally in self._tally_terms if tally.period == "last_round"]
        for tally in carried:
            self._tally_terms.setdefault(replace(tally, period="round"), [])
        starts = {}
        for number, period in enumerate(PERIODS):
            for tally, terms in self._tally_terms.items():
                if tally.period == period or (tally in carried and period == "combat"):
                    name = f"{_EVENT_NAMES[tally.event]}.{tally.period}"
                    starts[tally] = self._counters([(slot, name) for slot in range(UNITS)])
                    self.setup["terms"]["argument"][terms] = starts[tally]
                    if tally not in carried:
                        self.setup["tallies"][tally.event][number] = starts[tally]
                        self.setup["tallied"][tally.event] |= 1 << number
                        self.setup["heard"][tally.event] |= flag.ANY
            for index, (trigger, holder, name) in enumerate(self._triggers):
                placed = self.setup["triggers"][index]
                if trigger.every and trigger.every_period == period:
                    placed["sum_counter"] = self._counters([(holder, f"{name} sum")])
                if trigger.limit and trigger.limit_period == period:
                    names = [f"{name} fired {key}".strip() for key in self._key_names(trigger)]
                    placed["limit_counter"] = self._counters([(holder, each) for each in names])
            self.setup["period_end"][number] = len(self.counter_names)
        for tally in carried:
            present = starts[replace(tally, period="round")]
            self.setup["carries"][self._reserve("carries", 1)] = (present, starts[tally])
        self.setup["carry_count"] = len(carried)

    def _key_names(self, trigger: syntax.Trigger) -> list[str]:
        if trigger.limit_key == "same":
            sames = {"aether": aether.CODES, "status": status.CODES}
            return list(sames.get(trigger.same or "", self.minion_names))
        return {None: [""], "actor": [*_SLOT_NAMES], "source": [*_SLOT_NAMES, "nobody"]}[trigger.limit_key]

    def _counters(self, names: list[CounterName]) -> int:
        self.counter_names += names
        if len(self.counter_names) > MAX_COUNTERS:
            raise InputError(f"this combat's traits need over {MAX_COUNTERS} counters; give it fewer traits")
        return len(self.counter_names) - len(names)

    def _reserve(self, table: str, count: int) -> int:
        start, capacity = self._used.get(table, 0), len(self.setup[table])
        if start + count > capacity:
            raise InputError(f"this combat needs over {capacity} {table}; give it fewer traits or actions")
        self._used[table] = start + count
        return start

    def _step(self, name: str, step: syntax.Step, elements: int) -> tuple[Any, ...]:
        grants, ops = NOBODY, step.ops
        if step.guard == op.RETALIATE:
            grants, ops = self.program(name, (syntax.Step(ops),), elements), ()
            # A view names a Retaliate by what granted it, so one name has one program.
            grants = self.granted.setdefault(name, grants)
            self.setup["heard"][event.RETALIATE] |= flag.ANY
        start = self._reserve("ops", len(ops))
        for place, item in enumerate(ops, start):
            subject = item.subject if item.minion is None else self.minion(item.minion)
            self.setup["ops"][place] = (
                item.code, subject, item.elements, is_required(step, item), self._selector(item.who),
                self._expression(item.times), self._expression(item.amount),
            )  # fmt: skip
        return (
            step.guard,
            self._selector(step.who),
            grants,
            start,
            start + len(ops),
            self._expression(step.value),
        )

    def _selector(self, selector: syntax.Selector | None) -> int:
        if selector is None:
            return NOBODY
        if selector not in self._selectors:
            index = self._selectors[selector] = self._reserve("selectors", 1)
            passes, key = self._expression(selector.passes), self._expression(selector.key)
            named = NAMED.get(selector.group, 0)
            self.setup["selectors"][index] = (selector.group, named, selector.pick, passes, key)
        return self._selectors[selector]

    def _expression(self, terms: syntax.Expression) -> tuple[int, int, int]:
        terms = simplified(terms)
        if len(terms) == 1 and terms[0].code == term.CONSTANT and isinstance(terms[0].argument, int):
            return (0, 0, terms[0].argument)
        items = fused(terms)
        start = self._reserve("terms", len(items))
        for place, item in enumerate(items, start):
            if isinstance(item.argument, syntax.Tally):
                self._tally_terms.setdefault(item.argument, []).append(place)
            argument = item.argument if isinstance(item.argument, int) else 0
            self.setup["terms"][place] = (
                item.code, item.group, item.named, item.is_test, argument, item.least, item.most,
            )  # fmt: skip
            self.setup["reads_crit_chance"] |= item.code == term.CRIT_CHANCE
            self.setup["reads_tide"] |= item.code == term.TIDE
        return (start, start + len(items), 0)
