"""Whether one frame can follow another in the same combat. The mod gives no fight an id."""

from aetherjudge.aethermancer.combat.view import Combat
from aetherjudge.aethermancer.fidelity.capture import cast_of


def may_continue(earlier: Combat, later: Combat) -> bool:
    """The cast is the same, the fight was not over, and nothing that is spent for good has come back."""
    if cast_of(earlier) != cast_of(later) or later.round < earlier.round:
        return False
    if not all(any(each.hp for each in side) for side in (earlier.allies, earlier.enemies)):
        return False
    monsters = zip(earlier.allies + earlier.enemies, later.allies + later.enemies, strict=True)
    artifacts = zip(earlier.artifacts, later.artifacts, strict=True)
    return not (
        any(now.hp and not was.hp for was, now in monsters)
        or any(now.charges > was.charges for was, now in artifacts)
    )


def looks_restarted(earlier: Combat, later: Combat) -> bool:
    """In the first round the round cannot drop, but the enemies' wounds can vanish."""
    return later.round == 1 and _untouched(later) and not _untouched(earlier)


def _untouched(combat: Combat) -> bool:
    return all(enemy.hp + enemy.corruption >= enemy.max_hp for enemy in combat.enemies)
