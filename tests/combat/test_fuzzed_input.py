"""Kernels check no bounds, so whatever feeds them must be refused or be safe to play.

For a longer run: `PYTHONPATH=tests python tests/combat/test_fuzzed_input.py CPU_SECONDS_A_TARGET`.
"""

import copy
import functools
import itertools
import os
import random
import re
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

os.environ["NUMBA_BOUNDSCHECK"] = "1"

import mod_states
import pytest
from pydantic import ValidationError

from aetherjudge.aethermancer.combat.content import load_content
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.mod.reader import parse_state
from aetherjudge.aethermancer.mod.writer import write_state
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.io.errors import InputError

CONTENT = load_content()
NUMBERS = (-1, 0, 1, 2, 3, 4, 7, 8, 16, 64, 99, 100, 127, 128, 255, 256, 1000, 30_000, 2**15, 2**31, 2**63)
ODD = (None, True, "", " ", "Aethermancer", "x" * 300, 0.5, 1e300, [], {}, [[]], "²", "\0")
TOKEN = re.compile(r"\w+|\W")
EFFECTS = [row.effects for row in CONTENT.actions.values() if row.effects]
RULES = [row.rules for row in CONTENT.traits.values() if row.rules]
TOKENS = sorted({token for text in EFFECTS + RULES for token in TOKEN.findall(text)})
WORDS = [token for token in TOKENS if token[0].isalpha()]
NAMES = [list(table) for table in (CONTENT.actions, CONTENT.traits, CONTENT.minions, CONTENT.artifacts)]
STATUSES = ("power", "force", "glory", "dodge", "sidekick", "redirect", "age", "burn", "poison", "terror")


@functools.cache
def snapshots():
    return [each.state for each in find_corpus("post-fix", Path(__file__).parents[2]).snapshots]


def garbled(rng, texts):
    tokens = TOKEN.findall(";".join(rng.choices(texts, k=rng.choice((1, 1, 1, 2, 6)))))
    for _ in range(rng.randint(1, 2)):
        at = rng.randrange(len(tokens))
        if rng.random() < 0.2:
            tokens[at:at] = rng.choice([[rng.choice(TOKENS)], tokens[at : at + 4] * rng.choice((1, 9, 300))])
        elif tokens[at].isdigit():
            tokens[at] = str(rng.choice(NUMBERS))
        elif tokens[at] in WORDS:
            tokens[at] = rng.choice(WORDS)
    return "".join(tokens)


def places(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(value, dict | list):
            yield from places(value)


def mutated(rng, data):
    """Most changes keep the type, so that they get past the first check."""
    data = copy.deepcopy(data)
    for _ in range(rng.randint(1, 3)):
        node, key = rng.choice(found := list(places(data)))
        value = node[key]
        if rng.random() < 0.1:
            node[key] = copy.deepcopy(rng.choice(ODD))
        elif rng.random() < 0.1:
            del node[key]
        elif isinstance(value, bool):
            node[key] = not value
        elif isinstance(value, int):
            node[key] = rng.choice(NUMBERS)
        elif isinstance(value, list):
            node[key] = [copy.deepcopy(each) for each in value * rng.choice((0, 2, 3, 5, 20))]
        elif isinstance(value, str) and rng.random() < 0.5:
            node[key] = re.sub(r"\d+", lambda _: str(rng.choice(NUMBERS)), value)
        elif isinstance(value, str):
            kin = [each[name] for each, name in found if isinstance(each[name], str)]
            node[key] = rng.choice(rng.choice([kin, *NAMES]))
    return data


def crowded(rng):
    """A snapshot with some of the fields that files seldom hold, at their limits."""
    state = copy.deepcopy(rng.choice(snapshots()))
    monsters = state["allies"] + state["enemies"]
    actions, traits, minions, artifacts = NAMES
    for monster in rng.sample(monsters, rng.randint(1, len(monsters))):
        extras = {
            "traits": rng.choices(traits, k=10),
            "skills": (monster["skills"] + [{"name": name} for name in rng.sample(actions, 8)])[:8],
            "minions": [
                {"name": name, "essence": rng.choice((1, 30_000))} for name in rng.choices(minions, k=4)
            ],
            "retaliations": rng.choices(
                [n for n in actions if "retaliate" in CONTENT.actions[n].effects], k=6
            ),
            "statuses": {name: rng.choice((1, 100, 30_000)) for name in rng.sample(STATUSES, 3)},
            "intents": [{"action": monster["skills"][0]["name"], "target": rng.choice(monsters)["name"]}] * 4,
            "stagger": rng.choice(("loses_turn", "recovering")),
            "poise": [{"element": "any", "current": 0, "max": 30_000}] * rng.choice((0, 3)),
            "perks": {"crit_chance": [100] * 6, "evasion": [99] * 6, "aether": 100, "damage": 100},
            "turns_left": 2,
            "captured": True,
            "hp": 0,
        }
        monster.update(rng.sample(list(extras.items()), 2))
    extras = {
        "aethermancer": rng.choice(monsters) | {"name": "Aethermancer"},
        "artifacts": [{"name": name, "charges": 100} for name in rng.choices(artifacts, k=8)],
        "initiative": [each["name"] for each in rng.choices(monsters, k=3)],
        "ally_aether": dict.fromkeys(("fire", "earth", "water", "wind", "wild"), 30_000),
        "enemy_aether": {"wild": 30_000},
        "enemy_hp_percent": 10,
        "round": 1000,
    }
    return state | dict(rng.sample(list(extras.items()), 1))


def notation(rng, game):
    state = copy.deepcopy(rng.choice(snapshots()))
    trait = CONTENT.traits["Momentum"]
    as_trait = rng.random() < 0.5
    text = garbled(rng, RULES if as_trait else EFFECTS)
    if as_trait:
        try:
            row = type(trait).model_validate(trait.model_dump(by_alias=True) | {"rules": text})
        except ValidationError as error:
            raise InputError("refused") from error
        game.content = replace(CONTENT, traits={**CONTENT.traits, trait.name: row})
    for monster in (state["allies"][0], state["enemies"][0]):
        if as_trait:
            monster["traits"] = [trait.name]
        else:
            monster["skills"][0]["effects"] = text
    return game.decode(state)


def saved_state(rng, game):
    if rng.random() < 0.5:
        data = rng.choice((dict, mod_states.dialect_a, mod_states.dialect_b))(mod_states.state())
    else:
        data = write_state(game.decode(crowded(rng)).view(), CONTENT, ())
    return game.position(parse_state(mutated(rng, data), CONTENT).combat)


def snapshot(rng, game):
    return game.decode(mutated(rng, crowded(rng)) if rng.random() < 0.5 else crowded(rng))


TARGETS = (notation, saved_state, snapshot)


def plays(target, seed):
    """Whether the input was accepted. Any error but a refusal at the door is a fault."""
    rng = random.Random(seed)
    game = Aethermancer(rng.choice(("game", "paper")))
    try:
        state = target(rng, game)
    except InputError:
        return False
    world = game.world(rng.choice(("exact", "sampled")), seed)
    for _ in range(30):
        if game.outcome(state):
            break
        try:
            state = world.apply(state, rng.choice(game.legal_moves(state)))
        except OverflowError as error:
            # The kernel's own guard against traits that set each other off without end.
            if "queue" not in str(error):
                raise
    game.encode(state)
    return True


@pytest.mark.parametrize("target", TARGETS)
def test_input_is_refused_or_safe_to_play(target):
    assert 15 < sum(plays(target, seed) for seed in range(150)) < 150


if __name__ == "__main__":
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (4 * int(sys.argv[1]) + 120,) * 2)
    for target in TARGETS:
        tally, end = Counter(), time.process_time() + int(sys.argv[1])
        for seed in itertools.takewhile(lambda _, end=end: time.process_time() < end, itertools.count()):
            try:
                tally["played" if plays(target, seed) else "refused"] += 1
            except Exception as error:
                tally["FAILED"] += 1
                print(f"{target.__name__}, seed {seed}: {error!r:.200}", flush=True)
        print(target.__name__, dict(tally), flush=True)
