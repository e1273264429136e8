"""Check a workspace against its ledger, one invariant at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.judge.ledger import invariants
from aetherjudge.judge.ledger.chain import MERGE, RESTORE, read_chain
from aetherjudge.judge.ledger.events import Closed, Entry, Registered
from aetherjudge.judge.ledger.ledger import Ledger
from aetherjudge.report.folder import VERDICT_FILE, last_verdict
from aetherjudge.study.champions import changed_champions
from aetherjudge.study.registration import plan_changes
from aetherjudge.study.slices import read_listed, slice_ids

_LOST = f"{RESTORE} (after a `git stash`, pop it), or during a git merge {MERGE}"


@dataclass(frozen=True)
class Check:
    clause: str
    breaches: tuple[str, ...] | None
    """None if it could not be checked."""


@dataclass(frozen=True)
class Verification:
    entries: int
    checks: tuple[Check, ...]
    open_signals: tuple[str, ...]

    @property
    def holds(self) -> bool:
        return not any(check.breaches for check in self.checks)


def verify(workspace: Path) -> Verification:
    slice_ids(workspace)
    chain = read_chain(workspace)
    ledger = Ledger(chain.entries)
    clauses = {
        "The ledger is as long as its head says": iter([chain.head_fault] if chain.head_fault else []),
        "Each report names its entry, and agrees with it": _reports(workspace, ledger),
        "Each verdict follows a registration, once": invariants.registered_first(ledger),
        "Plans are as registered": _plans(workspace, ledger),
        "Corpora are as registered": _corpora(workspace, ledger),
        "No promotion without an independent replay": invariants.replayed_before_promotion(ledger),
        "The replayed configuration is the one designed": invariants.replayed_as_designed(ledger),
        "No promotion on a spent corpus": invariants.unspent(ledger),
        "Only a verdict changes a kind, and a signal changes none": invariants.kinds_follow_verdicts(ledger),
        "What was rejected stays burned": invariants.burned_stays_burned(ledger),
        "A merge leaves no promotion that the union forbids": invariants.merged_soundly(ledger),
        "Frozen flags hold": _flags(ledger),
        "Each champion runs what was judged": changed_champions(workspace, ledger),
    }
    broken = (chain.line_fault,) if chain.line_fault else ()
    checks = [Check("No line of the ledger was edited, dropped or reordered", broken)]
    checks += [Check(clause, None if broken else tuple(breaches)) for clause, breaches in clauses.items()]
    return Verification(
        len(chain.entries), tuple(checks), tuple(each.slice for each in ledger.open_signals())
    )


def _reports(workspace: Path, ledger: Ledger) -> Iterator[str]:
    for path in sorted(workspace.glob(f"reports/slice-*/{VERDICT_FILE}")):
        record, place = last_verdict(path.parent), path.relative_to(workspace).as_posix()
        slice_id = path.parent.name.removeprefix("slice-")
        named, closing = record.get("ledger"), ledger.closing(slice_id)
        if not isinstance(named, dict) or not isinstance(named.get("entry"), int):
            yield f"{place} names no entry of the ledger; run the slice again"
        elif named["entry"] > len(ledger.written):
            yield (
                f"the ledger has a cut tail: {place} names entry {named['entry']}, and it ends at "
                f"{len(ledger.written)}; {_LOST}"
            )
        elif closing and _was_blocked(ledger, closing, named, slice_id):
            yield f"{place} is from before its slice was unblocked; run the slice again"
        elif slice_id in ledger.merge.renamed.get(str(named.get("hash")), ()):
            yield f"{place} is of the other branch's slice {slice_id}; run the slice again"
        elif closing is None or (closing.number, closing.hash) != (named["entry"], named.get("hash")):
            yield (
                f"the ledger was rewritten: its entry {named['entry']} is not the one that {place} names; "
                f"{_LOST}"
            )
        elif isinstance(closed := closing.event, Closed):
            said = (record.get("verdict"), record.get("tags"), record.get("trials_digest"))
            withheld = said[0] == "INCONCLUSIVE" and record.get("reproduction")
            if said != (closed.verdict, list(closed.tags), closed.trials_digest) and not withheld:
                yield (
                    f"{place} was edited: its verdict or digest is not that of entry {closing.number}; run "
                    "the slice again"
                )
            elif closed.last_look and not withheld and _looks_taken(record) != closed.last_look:
                yield (
                    f"{place} was edited: entry {closing.number} says that the replay ended at look "
                    f"{closed.last_look}; run the slice again"
                )


def _looks_taken(record: dict[str, Any]) -> int | None:
    match record:
        case {"looks": {"taken": list(taken)}}:
            return len(taken)
    return None


def _was_blocked(ledger: Ledger, closing: Entry, named: dict[str, Any], slice_id: str) -> bool:
    """Whether a report names an earlier verdict of its slice, which only a blocked one can be."""
    earlier = ledger.known_to(closing).closing(slice_id)
    return earlier is not None and earlier.hash == named.get("hash")


def _in_force(ledger: Ledger) -> Iterator[Registered]:
    """The registrations that files must still match: not those superseded, renamed or closed as CHANGED."""
    renamed = {new for ids in ledger.merge.renamed.values() for new in ids.values()}
    for registered in ledger.events(Registered):
        closed = ledger.verdict(registered.slice)
        replaced = ledger.superseded(registered.slice) or registered.slice in renamed
        if not replaced and not (closed and "CHANGED" in closed.tags):
            yield registered


def _plans(workspace: Path, ledger: Ledger) -> Iterator[str]:
    for registered in _in_force(ledger):
        try:
            meaning = read_listed(workspace, registered.slice).plan.meaning()
        except InputError as error:
            yield (
                f"slice {registered.slice} is registered, and its plan is gone or unreadable ({error}); "
                "restore it"
            )
            continue
        if digest(meaning) != registered.plan_hash:
            yield (
                f"slices/{registered.slice}.toml was changed after registration: "
                f"{'; '.join(plan_changes(registered.plan, meaning))}. Restore it, and make the change in a "
                "new slice"
            )


def _corpora(workspace: Path, ledger: Ledger) -> Iterator[str]:
    corpora = {
        (corpus.id, corpus.content_hash): (corpus, each.slice)
        for each in _in_force(ledger)
        if each.plan.get("kind") != "results"
        for corpus in each.corpora.values()
    }
    for registered in _in_force(ledger):
        if registered.plan.get("kind") == "results":
            # Reading tables takes imports that no other check needs.
            from aetherjudge.study.results import changed_data

            yield from changed_data(workspace, registered)
    for corpus, slice_id in corpora.values():
        edited = f"corpus {corpus.id} was edited after slice {slice_id} registered it"
        try:
            manifest = find_corpus(corpus.id, workspace).manifest
        except InputError as error:
            yield f"{edited}: {error}"
            continue
        if manifest.content_hash != corpus.content_hash:
            yield f"{edited}: its content hash has moved; restore it"
        elif corpus.held_out and not manifest.held_out:
            yield f"{edited}: it is no longer marked held_out; restore it"


def _flags(ledger: Ledger) -> Iterator[str]:
    engines = ledger.engines()
    for flag in ledger.frozen():
        try:
            value = (engines.get(flag.key) or ledger.spec(flag.key, {})).settings().get(flag.flag)
        except InputError as error:
            yield f"{flag.key} has a frozen flag, and cannot be read: {error}"
            continue
        if value != flag.value:
            yield (
                f"{flag.key}'s {flag.flag} is {value}, and slice {flag.slice} froze it at {flag.value}; "
                "give the variant a new key"
            )
