"""What the ledger implies: kinds, burned keys, spent corpora, open signals and frozen flags."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from aetherjudge.engines.catalogue import ENGINES, Kind
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.games.registry import GameSpec
from aetherjudge.ledger.chain import read_entries
from aetherjudge.ledger.events import (
    BLOCKED,
    Closed,
    CorpusMark,
    Entry,
    Frozen,
    KindChanged,
    Look,
    Registered,
    Subject,
    Superseded,
    Surface,
)

EventT = TypeVar("EventT")

_DEFAULT_GAME = GameSpec().name


@dataclass(frozen=True)
class Standing:
    entries: tuple[Entry, ...] = ()

    def before(self, number: int) -> "Standing":
        """As things stood when that entry was about to be written."""
        return Standing(self.entries[: number - 1])

    def numbered(self, kind: type[EventT]) -> Iterator[tuple[int, EventT]]:
        return ((entry.number, entry.event) for entry in self.entries if isinstance(entry.event, kind))

    def events(self, kind: type[EventT]) -> list[EventT]:
        return [event for _, event in self.numbered(kind)]

    def registration(self, slice_id: str) -> Registered | None:
        return next((each for each in self.events(Registered) if each.slice == slice_id), None)

    def closing(self, slice_id: str) -> Entry | None:
        """The entry that holds a slice's verdict. One that was blocked may have two, and the later stands."""
        numbers = [number for number, each in self.numbered(Closed) if each.slice == slice_id]
        return self.entries[numbers[-1] - 1] if numbers else None

    def verdict(self, slice_id: str) -> Closed | None:
        return next((each for each in self.events(Closed)[::-1] if each.slice == slice_id), None)

    def unblocks(self, slice_id: str, tags: tuple[str, ...]) -> bool:
        """Whether a verdict with these tags may follow the slice's last, which waited for a person."""
        last = self.verdict(slice_id)
        return bool(last and BLOCKED in last.tags and BLOCKED not in tags and not self.superseded(slice_id))

    def superseded(self, slice_id: str) -> Superseded | None:
        return next((each for each in self.events(Superseded) if each.slice == slice_id), None)

    def kind(self, key: str, surface: Surface, game: str = _DEFAULT_GAME) -> Kind:
        """The first is declared; every later one comes from a verdict."""
        changes = [each.kind for each in self._changes(surface, game) if each.subject.key == key]
        return changes[-1] if changes else first_kind(key)

    def production(self, surface: Surface) -> str:
        """The key of Aethermancer's champion on a surface."""
        champion = self.champion(surface, _DEFAULT_GAME)
        return champion.key if champion else next(key for key in ENGINES if first_kind(key) == "production")

    def advisor(self, key: str | None = None) -> tuple[str, EngineSpec]:
        """The engine of this key, or else the one in production for advice, with its key."""
        key = key or self.production("advisor")
        return key, self.engines().get(key) or self.spec(key, {})

    def champion(self, surface: Surface, game: str) -> Subject | None:
        """The engine last promoted that is still in production; None while the declared one stands."""
        promoted = [each.subject for each in self._changes(surface, game) if each.kind == "production"]
        return next(
            (each for each in promoted[::-1] if self.kind(each.key, surface, game) == "production"), None
        )

    def engines(self) -> dict[str, EngineSpec]:
        """Aethermancer's: the registry's, and the variants that slices judged, each as it was promoted."""
        judged = [
            each.candidate for each in self.events(Closed) if each.candidate and each.game == _DEFAULT_GAME
        ]
        variants = {each.key: each.spec for each in judged if each.key not in ENGINES}
        promoted = [
            each
            for each in self.events(KindChanged)
            if each.kind == "production" and each.game == _DEFAULT_GAME
        ]
        return (
            {key: EngineSpec(key) for key in ENGINES}
            | variants
            | {each.subject.key: each.subject.spec for each in promoted}
        )

    def spec(self, key: str, parameters: Mapping[str, Any]) -> EngineSpec:
        """An engine by key, which may be one that a slice gave to a variant."""
        judged = (each.candidate for each in self.events(Closed) if each.candidate)
        variant = next((each for each in judged if each.key == key != each.engine), None)
        return (
            EngineSpec(variant.engine, {**variant.parameters, **parameters})
            if variant
            else EngineSpec(key, parameters)
        )

    def burned(self, subject: Subject, game: str) -> KindChanged | None:
        """The rejection of this key, or of this very configuration under any name."""
        rejections = (
            each for each in self.events(KindChanged) if each.kind == "rejected" and each.game == game
        )
        same = (
            each for each in rejections if subject.key == each.subject.key or subject.may_be(each.subject)
        )
        return next(same, None)

    def why_spent(
        self, subject: Subject, corpus: CorpusMark, terms: Mapping[str, Any], slice_id: str
    ) -> str | None:
        """Why a corpus can reject this configuration but not promote it, if that is so."""
        if not corpus.held_out:
            return f"{corpus.id} is not held out, so looks at it go unrecorded"
        fixed = (
            n for n, each in self.numbered(Registered) if subject.fingerprint in _fingerprints(each.subjects)
        )
        earlier = self.before(next(fixed, len(self.entries) + 1))
        for look in earlier.events(Look):
            if look.corpus.overlaps(corpus) and any(map(subject.is_variant_of, look.subjects)):
                return f"{look.by} showed it to this factory before this configuration was fixed"
        for each in earlier.events(Registered):
            design = each.corpora.get("design")
            if design and design.overlaps(corpus) and any(map(subject.is_variant_of, each.subjects)):
                return f"it was the design corpus of slice {each.slice}"
        for look in self.events(Look):
            if look.by == f"slice {slice_id}" or not look.corpus.overlaps(corpus):
                continue
            if subject.fingerprint in _fingerprints(look.subjects):
                then = self.registration(look.by.removeprefix("slice "))
                if not (then and then.subjects[0].fingerprint == subject.fingerprint and then.terms == terms):
                    return f"{look.by} showed its results there before these terms were fixed"
        return None

    def earlier_looks(self, subject: Subject, slice_id: str) -> list[Look]:
        """Looks at any held-out corpus that this configuration has had, but for this slice's own."""
        others = (look for look in self.events(Look) if look.by != f"slice {slice_id}")
        return [look for look in others if any(map(subject.may_be, look.subjects))]

    def open_signals(self) -> list[Closed]:
        """Each SERIOUS_SIGNAL that no later verdict on its engine has resolved."""
        verdicts = self.events(Closed)
        return [
            each
            for place, each in enumerate(verdicts)
            if each.verdict == "SERIOUS_SIGNAL"
            and not self.superseded(each.slice)
            and not (each.candidate and self.burned(each.candidate, each.game or ""))
            and not any(_resolves(later, each) for later in verdicts[place + 1 :])
        ]

    def frozen(self) -> list[Frozen]:
        return [flag for flag in self.events(Frozen) if not self.superseded(flag.slice)]

    def _changes(self, surface: Surface, game: str) -> list[KindChanged]:
        return [each for each in self.events(KindChanged) if (each.surface, each.game) == (surface, game)]


def read_standing(workspace: Path = Path()) -> Standing:
    """With no ledger there, every engine has its first kind."""
    return Standing(read_entries(workspace))


def first_kind(key: str) -> Kind:
    return ENGINES[key].kind if key in ENGINES else "candidate"


def _fingerprints(subjects: tuple[Subject, ...]) -> set[str]:
    return {each.fingerprint for each in subjects}


def _resolves(later: Closed, signal: Closed) -> bool:
    if not (later.candidate and signal.candidate and later.game == signal.game):
        return False
    replayed = later.verdict == "INCONCLUSIVE" and "independent" in later.benched
    settled = later.verdict in ("OK", "ARCHIVE", "REJECT") or replayed
    return settled and later.candidate.key == signal.candidate.key
