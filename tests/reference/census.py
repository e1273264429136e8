"""Everything in the tables that can take effect, by the keys under which the reference counts it."""

from aetherjudge.aethermancer.combat.view import CAPTURE

from .tables import ACTIONS, ARTIFACTS, MINIONS, RESETS, TRAITS


def everything():
    """The kind and name behind each key. A trait has a key for each of its modifiers and triggers."""
    tables = {"action": ACTIONS, "artifact": [*ARTIFACTS, CAPTURE], "minion": MINIONS, "reset": RESETS}
    found = {(kind, name): (kind, name) for kind, names in tables.items() for name in names}
    for trait in TRAITS.values():
        found |= dict.fromkeys(trait.modifiers + trait.triggers, ("trait", trait.name))
    return found


def never_fired(fired):
    return [" ".join(thing) for key, thing in everything().items() if not fired[key]]
