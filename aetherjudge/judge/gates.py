"""The gates that both rules share. Each states its requirement and its finding; none gives a verdict."""

from collections.abc import Callable, Iterator

from aetherjudge.judge.evidence import Cell, Evidence, Run, Terms
from aetherjudge.judge.phrases import one
from aetherjudge.judge.verdict import Gate

LEAST_CLUSTERS = 5


def counted(
    name: str, requirement: str, cell: Cell, count: Callable[[Run], int | None], least: int, terms: Terms
) -> Gate:
    """A gate that passes if `count` is at least `least` on every corpus."""
    counts = [(found, run.where) for run in cell.runs.values() if (found := count(run)) is not None]
    if not counts:
        return Gate.of(name, requirement, None, "The data record none.")
    listed = " and ".join(f"{found:,} {where}" for found, where in counts)
    enough = min(counts)[0] >= least
    finding = f"{name}: {listed}." + ("" if enough else f" A {terms.corpus} needs at least {least}.")
    return Gate.of(name, requirement, enough, finding)


def admissible(evidence: Evidence) -> Iterator[Gate]:
    """The gates that decide whether the evidence can be judged at all."""
    cell, terms = evidence.reference, evidence.terms
    corpus, cluster = terms.corpus, terms.cluster

    enough = (f"{cluster.capitalize()}s", f"At least {LEAST_CLUSTERS} a {corpus}")
    yield counted(*enough, cell, lambda run: run.clusters, LEAST_CLUSTERS, terms)

    for doubt in evidence.doubts:
        yield Gate.of("Sound data", "The data mean what they seem to", False, doubt)

    sound = ("Sound baseline", "It finishes every trial")
    if cell.design.baseline_failures is None:
        yield Gate.of(*sound, None, "The data do not say whether a trial broke off.")
    else:
        failures = sum(run.baseline_failures or 0 for run in (*cell.runs.values(), cell.sampled) if run)
        yield Gate.of(*sound, not failures, f"The baseline failed in {failures or 'none'} of its trials.")

    late = evidence.out_of_time
    finding = {None: "No budget was set.", True: "Time ran out.", False: "Every trial ran in time."}[late]
    yield Gate.of("Time", "The slice keeps to its budget", None if late is None else not late, finding)

    distinct = (f"Distinct {terms.corpora}", f"No {cluster} is in both")
    if cell.independent is None:
        yield Gate.of(*distinct, None, f"There is only one {corpus}.")
    else:
        shared = evidence.shared_snapshots
        finding = (
            f"{terms.item.capitalize()}s of the {terms.independent} from {one(cluster)} of the "
            f"{terms.design}: {shared or 'none'}."
        )
        yield Gate.of(*distinct, not shared, finding)

    unchanged = ("Registration", f"Plan and {terms.corpora} are as registered")
    if (changed := evidence.changed_since_registration) is None:
        yield Gate.of(*unchanged, None, "No registration is on record.")
    else:
        finding = f"Changed since registration: {', '.join(changed) or 'nothing'}."
        yield Gate.of(*unchanged, not changed, finding)


def replayed(evidence: Evidence) -> Gate:
    terms = evidence.terms
    name, requirement = "Independent replay", f"A {terms.corpus} that the candidate never saw was run"
    if evidence.reference.independent is None:
        return Gate.of(name, requirement, False, terms.unreplayed)
    if evidence.spent:
        return Gate.of(
            name,
            requirement,
            False,
            f"The {terms.independent} is spent for this candidate, or is not held out.",
        )
    return Gate.of(name, requirement, True, f"The candidate was run {evidence.reference.independent.where}.")


def not_burned(evidence: Evidence) -> Gate:
    name, requirement = "Key", "Neither the key nor the configuration is burned"
    if not evidence.has_ledger:
        return Gate.of(name, requirement, None, "Only a slice keeps a ledger of rejections.")
    finding = (
        f"Slice {evidence.burned_by} rejected this engine, so it can never be promoted."
        if evidence.burned_by
        else "No slice has rejected it."
    )
    return Gate.of(name, requirement, not evidence.burned_by, finding)
