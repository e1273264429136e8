"""What the ledger implies: engines' statuses, burned keys, spent corpora, open signals and frozen flags."""

from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from aetherjudge.core.catalogue import DEFAULT_ADVISOR, DEFAULT_GAME, ENGINES, EngineStatus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.io.errors import InputError
from aetherjudge.judge.ledger.chain import read_entries
from aetherjudge.judge.ledger.events import (
    BLOCKED,
    Chosen,
    Closed,
    CorpusId,
    EngineId,
    Entry,
    Frozen,
    KindChanged,
    Look,
    Registered,
    Superseded,
    Surface,
)
from aetherjudge.judge.ledger.view import ASIDE, View


class Ledger(View):
    def registration(self, slice_id: str) -> Registered | None:
        """A slice's registration. If the slice has chosen a cell, that one is the first subject."""
        registered = next(self.find(Registered, (Registered, self._registered_as(slice_id))), None)
        choice = self.choice(slice_id)
        return registered.led_by(choice.subject) if registered and choice else registered

    def choice(self, slice_id: str) -> Chosen | None:
        names = (slice_id, self._registered_as(slice_id))
        return next((each for name in names for each in self.find(Chosen, (Chosen, name))), None)

    def _registered_as(self, slice_id: str) -> str:
        """A slice that a merge renamed may share its registration with the one that kept the id."""
        return slice_id if any(self.places((Registered, slice_id))) else slice_id.partition(ASIDE)[0]

    def closing(self, slice_id: str) -> Entry | None:
        """The entry that holds a slice's verdict. One that was blocked may have two, and the later stands."""
        return next(map(self.at, self.places((Closed, slice_id), backwards=True)), None)

    def verdict(self, slice_id: str) -> Closed | None:
        return next(self.find(Closed, (Closed, slice_id), backwards=True), None)

    def looks_by(self, slice_id: str) -> list[Look]:
        return list(self.find(Look, (Look, slice_id)))

    def changes_by(self, slice_id: str) -> list[KindChanged]:
        return list(self.find(KindChanged, (KindChanged, slice_id)))

    def fallen(self, slice_id: str) -> str | None:
        """Why a slice's verdict promotes nothing since a merge, if that is so."""
        closing = self.closing(slice_id)
        return self.merge.fallen.get(closing.hash) if closing else None

    def unblocks(self, slice_id: str, tags: tuple[str, ...]) -> bool:
        """Whether a verdict with these tags may replace the slice's last, because that one was blocked."""
        last = self.verdict(slice_id)
        return bool(last and BLOCKED in last.tags and BLOCKED not in tags and not self.superseded(slice_id))

    def superseded(self, slice_id: str) -> Superseded | None:
        return next(self.find(Superseded, (Superseded, slice_id)), None)

    def status(self, key: str, surface: Surface, game: str = DEFAULT_GAME) -> EngineStatus:
        """An engine's status: the latest that a verdict gave it, or else its initial one."""
        changes = self.find(KindChanged, ("kind", game, surface, key), backwards=True)
        return next((each.kind for each in changes), initial_status(key))

    def standing(self, key: str, surface: Surface, game: str = DEFAULT_GAME) -> EngineStatus:
        """Its status as it counts: the default advisor is in production with no entry to say so."""
        status = self.status(key, surface, game)
        if (surface, game) != ("advisor", DEFAULT_GAME):
            return status
        if key == self.production(surface):
            return "production"
        return "baseline" if status == "production" else status

    def production(self, surface: Surface, game: str = DEFAULT_GAME) -> str:
        """The key of a game's champion on a surface: the last promoted, or else the one that it declares."""
        if promoted := self.champion(surface, game):
            return promoted.key
        is_advice = (surface, game) == ("advisor", DEFAULT_GAME)
        if is_advice and self.status(DEFAULT_ADVISOR, surface) == initial_status(DEFAULT_ADVISOR):
            return DEFAULT_ADVISOR
        if (key := GameSpec(game).profile.champion) is None:
            raise InputError(f"game {game}: has no champion to stand as the baseline; name a baseline")
        return key

    def advisor(self, key: str | None = None) -> tuple[str, EngineSpec]:
        """The key and spec of the named engine, by default the one in production on the advisor surface."""
        advising = self.production("advisor")
        if key and key != advising:
            return key, self.engines().get(key) or self.spec(key, {})
        # The bench may have promoted other parameters under the same key.
        promoted = self.champion("advisor", DEFAULT_GAME)
        return advising, promoted.spec if promoted else EngineSpec(advising)

    def champion(self, surface: Surface, game: str) -> EngineId | None:
        """The engine last promoted that is still in production; None while the declared one stands."""
        promoted = (
            each.subject for each in self.find(KindChanged, ("promoted", game, surface), backwards=True)
        )
        return next((each for each in promoted if self.status(each.key, surface, game) == "production"), None)

    def engines(self, game: str = DEFAULT_GAME) -> dict[str, EngineSpec]:
        """A game's shipped engines, and the variants that slices judged, each as it was promoted."""
        judged = [each.candidate for each in self.events(Closed) if each.candidate and each.game == game]
        promoted = [
            each.subject
            for each in self.events(KindChanged)
            if (each.kind, each.game) == ("production", game)
        ]
        return (
            {key: EngineSpec(key) for key, entry in ENGINES.items() if entry.game in (None, game)}
            | {each.key: each.spec for each in judged if each.key not in ENGINES}
            | {each.key: each.spec for each in promoted}
        )

    def spec(self, key: str, parameters: Mapping[str, Any]) -> EngineSpec:
        """An engine by key, which may be one that a slice gave to a variant."""
        judged = (each.candidate for each in self.events(Closed) if each.candidate)
        variant = next((each for each in judged if each.key == key != each.engine), None)
        if variant is None:
            return EngineSpec(key, parameters)
        spec = EngineSpec(variant.engine, {**variant.parameters, **parameters})
        return spec if spec.parameters == parameters else spec.as_recorded()

    def burned(self, engine: EngineId, game: str) -> KindChanged | None:
        """The rejection of this key, or of this very configuration under any name."""
        # The first release recorded fingerprints without the files that an engine reads.
        found = (
            self.find(KindChanged, ("burned", game, name))
            for name in (engine.key, engine.fingerprint, engine.core)
        )
        same = (
            each for each in chain(*found) if engine.key == each.subject.key or engine.may_be(each.subject)
        )
        return next(same, None)

    def why_spent(
        self, engine: EngineId, corpus: CorpusId, terms: Mapping[str, Any], slice_id: str
    ) -> str | None:
        """Why a corpus can reject this configuration but not promote it, or None. Callers add the remedy."""
        if not corpus.held_out:
            return f"{corpus.id} is not held out, so the ledger cannot tell what was tuned on it"
        fixed = next(self.places(("fixed", engine.fingerprint)), None)
        earlier = self.before(fixed) if fixed else self
        for look in earlier.looks_at(corpus):
            if relative := next(filter(engine.is_variant_of, look.subjects), None):
                return (
                    f"{look.by} already ran {relative.key} on these data, and this candidate may have been "
                    "tuned on the results"
                )
        for each in earlier.find(Registered, ("design", corpus.content_hash)):
            if any(map(engine.is_variant_of, each.subjects)):
                return (
                    f"slice {each.slice} used these data for design, so this candidate may be tuned to them"
                )
        for look in self.looks_at(corpus):
            if look.by == f"slice {slice_id}":
                continue
            if engine.fingerprint in _fingerprints(look.subjects):
                then = self.registration(look.by.removeprefix("slice "))
                if not (then and then.subjects[0].fingerprint == engine.fingerprint and then.terms == terms):
                    return (
                        f"{look.by} already ran this candidate on these data, so this slice's baseline, "
                        "settings and criteria may have been chosen to suit the results"
                    )
        return None

    def earlier_looks(self, engine: EngineId, slice_id: str) -> list[Look]:
        """The looks at held-out corpora that this configuration has had outside this slice."""
        others = (look for look in self.events(Look) if look.by != f"slice {slice_id}")
        return [look for look in others if any(map(engine.may_be, look.subjects))]

    def open_signals(self) -> list[Closed]:
        """Each SERIOUS_SIGNAL that no later verdict on its engine has resolved."""
        verdicts = self.events(Closed)
        settled = {_engine(each): place for place, each in enumerate(verdicts) if _settles(each)}
        return [
            each
            for place, each in enumerate(verdicts)
            if each.verdict == "SERIOUS_SIGNAL"
            and not self.superseded(each.slice)
            and not (each.candidate and self.burned(each.candidate, each.game or ""))
            and settled.get(_engine(each), place) <= place
        ]

    def frozen(self) -> list[Frozen]:
        return [flag for flag in self.events(Frozen) if not self.superseded(flag.slice)]


def read_ledger(workspace: Path = Path()) -> Ledger:
    """Read a workspace's ledger. If it has none, every engine has its initial status."""
    return Ledger(read_entries(workspace))


def initial_status(key: str) -> EngineStatus:
    return ENGINES[key].status if key in ENGINES else "candidate"


def _fingerprints(subjects: tuple[EngineId, ...]) -> set[str]:
    return {each.fingerprint for each in subjects}


def _engine(closed: Closed) -> tuple[str | None, str | None]:
    return closed.game, closed.candidate.key if closed.candidate else None


def _settles(closed: Closed) -> bool:
    replayed = closed.verdict == "INCONCLUSIVE" and "independent" in closed.benched
    return bool(closed.candidate) and (closed.verdict in ("OK", "ARCHIVE", "REJECT") or replayed)
