"""Finding a game, an engine, an audit or a kind of slice by its key, an entry point or `module:name`."""

import contextlib
import functools
import pkgutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Any, NamedTuple

from aetherjudge.core import catalogue
from aetherjudge.io.errors import InputError, NotInstalledError, unknown


class Offer(NamedTuple):
    """An installed package's entry point."""

    target: str
    package: str
    version: str


@dataclass(frozen=True)
class Registry:
    """One sort of plug-in. A shipped key wins over an entry point of the same name."""

    noun: str
    shipped: Mapping[str, str]
    """Maps each shipped key to its `module:name`."""

    def offers(self) -> dict[str, list[Offer]]:
        """The entry points of the group `aetherjudge.<noun>s`, by key. Two packages may claim the same."""
        return _offers(f"aetherjudge.{self.noun}s", tuple(sys.path))

    def keys(self) -> list[str]:
        return list({**self.shipped, **self.offers()})

    def __contains__(self, key: str) -> bool:
        """Whether the key is shipped or installed, and so is safe to import when a stored file names it."""
        return key in self.shipped or (":" not in key and key in self.offers())

    def target(self, key: str) -> str:
        """The `module:name` that a key stands for. It imports nothing."""
        return self.shipped.get(key) or (key if ":" in key else self.offer(key).target)

    def offer(self, key: str) -> Offer:
        if not (offered := self.offers().get(key)):
            raise InputError(f"{unknown(self.noun, key, self.keys())}. Name your own as module:name")
        if len({each.target for each in offered}) > 1:
            claims = " and by ".join(f"{each.package} ({each.target})" for each in offered)
            raise InputError(
                f"{self.noun} {key}: is claimed by {claims}; name one as module:name, or uninstall one"
            )
        return offered[0]

    def load(self, key: str) -> Any:
        target = self.target(key)
        try:
            # What a module prints as it loads must not land in a command's JSON.
            with contextlib.redirect_stdout(sys.stderr):
                return pkgutil.resolve_name(target)
        except NotInstalledError:
            raise
        except (Exception, SystemExit) as error:
            cause = f"cannot be imported ({type(error).__name__}: {error})"
            if key in self.shipped or ":" in key:
                remedy = "check the spelling of module:name, and that the module imports cleanly from here"
                raise InputError(f"{self.noun} {key}: {cause}; {remedy}") from error
            raise InputError(
                f"{self.noun} {key}: the entry point of {self.offer(key).package} is broken, so mend or "
                f"uninstall that package: {target} {cause}"
            ) from error


@functools.lru_cache(maxsize=8)
def _offers(group: str, path: tuple[str, ...]) -> dict[str, list[Offer]]:
    """Read a group's entry points. `path` is sys.path, and serves only as part of the cache key."""
    found: dict[str, list[Offer]] = {}
    for point in entry_points(group=group):
        package = (point.dist.name, point.dist.version) if point.dist else ("an unknown package", "")
        target = "".join(point.value.partition("[")[0].split())
        found.setdefault(point.name, []).append(Offer(target, *package))
    return {key: sorted(found[key]) for key in sorted(found)}


games = Registry("game", catalogue.GAMES)
engines = Registry("engine", {key: entry.factory for key, entry in catalogue.ENGINES.items()})
audits = Registry("audit", catalogue.AUDITS)
kinds = Registry("kind", catalogue.KINDS)
