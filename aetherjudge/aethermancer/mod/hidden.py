"""Store in a written state what the mod's format cannot hold, as differences from a plain reading.

A difference applies only while the visible state still reads as it did, so a user's edit wins.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from aetherjudge.aethermancer.combat.view import Combat
from aetherjudge.aethermancer.mod.wire import Difference

FORMAT = 1

_ABSENT = object()


def differences(shown: Combat, actual: Combat) -> list[Difference]:
    data = actual.model_dump(mode="json")
    if actual.aethermancer:
        # The mod never shows the Aethermancer, who is carried whole; defaults would only pad the file.
        data["aethermancer"] = actual.aethermancer.model_dump(mode="json", exclude_defaults=True)
    return list(_compare((), shown.model_dump(mode="json"), data))


def restore(shown: Combat, hidden: Sequence[Difference]) -> Combat:
    data = shown.model_dump(mode="json")
    for difference in hidden:
        *way, last = difference.at
        holder: Any = data
        for step in way:
            holder = _children(holder).get(step)
        if isinstance(holder, dict) and holder.get(last, _ABSENT) == difference.shown:
            holder[last] = difference.actual
    return Combat.model_validate(data)


def _compare(at: tuple[str, ...], shown: Any, actual: Any) -> Iterator[Difference]:
    if shown == actual:
        return
    before, after = _children(shown), _children(actual)
    if before and list(before) == list(after):
        for key in before:
            yield from _compare((*at, key), before[key], after[key])
    else:
        yield Difference.model_validate({"At": at, "Shown": shown, "Actual": actual})


def _children(node: Any) -> dict[str, Any]:
    """An object's fields, or a list's entries by name, so that reordering a list loses nothing."""
    if isinstance(node, dict):
        return node
    if isinstance(node, list) and all(isinstance(entry, dict) and "name" in entry for entry in node):
        named = {str(entry["name"]): entry for entry in node}
        return named if len(named) == len(node) else {}
    return {}
