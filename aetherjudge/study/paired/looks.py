"""A replay that may stop early: it is played in a shuffled order, and judged at each planned look."""

from collections.abc import Callable, Sequence

from aetherjudge.core.corpus.model import Corpus
from aetherjudge.io.files import digest
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Evidence
from aetherjudge.judge.ladder import judge
from aetherjudge.judge.standard import replay_level, replay_p
from aetherjudge.judge.stopping import futility_bound, tested, why_stop
from aetherjudge.stats.sequential import z_score
from aetherjudge.study.kind import History
from aetherjudge.study.paired.evidence import sound_cell
from aetherjudge.study.paired.player import Player
from aetherjudge.study.paired.record import Looks, PairedRecord, Results, TakenLook
from aetherjudge.study.resolved import ResolvedPlan


def take_looks(
    player: Player,
    replays: Sequence[ResolvedPlan],
    record: PairedRecord,
    history: History,
    weigh: Callable[[Results], Evidence],
) -> PairedRecord:
    """Play all cells from look to look until the replay stops, and return the record with its looks.

    Nothing is judged until every pair of a look is in, so it does not matter which finished first.
    """
    sizes, order = history.registered.looks, _order_of_play(replays[0].corpus)
    taken: list[TakenLook] = []
    for size in sizes[: history.last_look]:
        looks = Looks(sizes=sizes, taken=tuple(taken), combats=tuple(order[:size]))
        player.play(replays, looks)
        results = player.results(record.model_copy(update={"looks": looks}))
        if any(bench.timed_out for bench in results.record.results):
            break
        found = weigh(results)
        taken.append(_taken(found, record.criteria))
        stop = why_stop(judge(found, record.criteria).verdict, found, record.criteria, sound_cell(results))
        looks = looks.model_copy(update={"taken": tuple(taken), "stop": stop})
        # A closed slice ends where it did, since a timed cost could stop it elsewhere today.
        if stop and history.last_look is None:
            break
    return record.model_copy(update={"looks": looks})


def _order_of_play(corpus: Corpus) -> list[str]:
    """Its combats, shuffled by its registered hash alone, so that no other slice can draw another order."""
    combats = {snapshot.combat for snapshot in corpus.snapshots}
    return sorted(combats, key=lambda combat: digest([corpus.manifest.content_hash, combat]))


def _taken(evidence: Evidence, criteria: Criteria) -> TakenLook:
    run, look = evidence.reference.deciding, evidence.look
    return TakenLook(
        p_value=replay_p(criteria, evidence),
        level=replay_level(run, criteria, evidence) if look and look.may_decide else None,
        z=z_score(tested(run, criteria, evidence)),
        futile_under=futility_bound(evidence, criteria),
    )
