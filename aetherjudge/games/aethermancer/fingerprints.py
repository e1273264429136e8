"""What decides play, told without loading the simulator."""

from aetherjudge.combat.content import Content
from aetherjudge.combat.rules import Ruleset


def fingerprints(rules: Ruleset, content: Content) -> dict[str, str]:
    return {"rules": rules.fingerprint, "content": content.fingerprint}
