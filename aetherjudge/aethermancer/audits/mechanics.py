"""Mechanics audit: whether an engine plays worse in positions that involve a given game mechanic."""

import polars as pl

from aetherjudge.aethermancer.audits import rollouts
from aetherjudge.aethermancer.audits.association import ALPHA, Association, associations
from aetherjudge.aethermancer.audits.regret import SERIOUS, regret_lab
from aetherjudge.aethermancer.audits.rollouts import Parameters, TopK
from aetherjudge.aethermancer.combat.codes import op, status
from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT
from aetherjudge.aethermancer.combat.view import CAPTURE
from aetherjudge.aethermancer.engines.variants import ARTIFACTS
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.playout import play_out
from aetherjudge.report.markup import count
from aetherjudge.stats.exact import format_p
from aetherjudge.study.audits.audit import Audit, Finding, Values
from aetherjudge.study.audits.estimates import in_words, rate_of

_BY_OP = {op.HEAL: "healing", op.SHIELD: "shield", op.SUMMON: "minions", op.PURGE: "purge", op.STEAL: "purge"}
_BY_STATUS = {code: name for name, code in status.CODES.items()}
_BY_ARTIFACT = {**ARTIFACTS, CAPTURE: "capture"}
MECHANICS = tuple(dict.fromkeys([*_BY_STATUS.values(), *_BY_OP.values(), *_BY_ARTIFACT.values(), "champion"]))
RESULTS = {"regret": "MED or HIGH regret", "victory": "victory", "oracle_win": "a STRICT win of the oracle"}


def by_mechanic(
    game: Aethermancer,
    corpus: Corpus,
    engine: str = "beam",
    parameters: Parameters = None,
    top_k: TopK = 5,
    oracle: str = "beam-rerank-v1",
) -> pl.DataFrame:
    """A row for each snapshot, with a yes or no for each of `RESULTS` and each of `MECHANICS`."""
    players, rows = (rollouts.player(game, engine, parameters), rollouts.player(game, oracle)), []
    for place, state in rollouts.positions(game, corpus):
        ours, theirs = (play_out(game, game, each, state) for each in players)
        result, present = rollouts.compare(game, theirs.final, ours.final), mechanics_at_hand(state)
        wins = {"victory": ours.outcome == "victory", "oracle_win": result.strict and result.sign > 0}
        rows.append(place | wins | {name: name in present for name in MECHANICS})
    frame = pl.DataFrame(rows, schema=rollouts.PLACE | dict.fromkeys([*RESULTS, *MECHANICS], bool))
    regrets = regret_lab(game, corpus, engine, parameters, top_k)
    return frame.with_columns(regret=regrets.select(SERIOUS).to_series())


def mechanics_at_hand(state: Position) -> set[str]:
    """On the board, in a living monster's skills, or an artifact with a charge. Traits are not read.

    It is fixed before the decision, so that bad play cannot be the cause of a mechanic's presence.
    """
    combat = state.view()
    found = {_BY_ARTIFACT.get(each.name) for each in combat.artifacts if each.charges}
    for monster in (each for each in combat.allies + combat.enemies if each.hp):
        marks = {"minions": monster.minions, "shield": monster.shield, "champion": monster.champion}
        found |= {*monster.statuses, *(name for name, mark in marks.items() if mark)}
    for slot, skills in enumerate(state.linked.skills):
        if slot != AETHERMANCER_SLOT and state.header.alive >> slot & 1:
            for item in (item for skill in skills for step in skill.effects for item in step.ops):
                found.add(_BY_STATUS.get(item.subject) if item.code == op.APPLY else _BY_OP.get(item.code))
    return {name for name in found if name}


def mechanic_tests(frame: pl.DataFrame, result: str) -> list[Association]:
    return associations(frame, list(MECHANICS), result)


def finding(frame: pl.DataFrame) -> Finding:
    sentences, figures = [], {}
    for result, words in RESULTS.items():
        tests = mechanic_tests(frame, result)
        linked = [each.name for each in tests if each.p_adjusted <= ALPHA]
        figures[f"{result}_mechanics"] = float(len(linked))
        if not tests:
            sentences.append(f"No mechanic could be tested against {words}: nothing varies on one side.")
            continue
        first = tests[0]
        present, absent = (
            rate_of(frame.filter(pl.col(first.name) == at), pl.col(result)) for at in (True, False)
        )
        sentences.append(
            f"Mechanics linked to {words}, of {len(tests)} tested and after Holm's adjustment: "
            f"{', '.join(linked) or 'none'}. The clearest is {first.name}: {in_words(present)} with it and "
            f"{in_words(absent)} without (adjusted p {format_p(first.p_adjusted)})."
        )
    return Finding("MAP", tuple(sentences), figures)


def summary(frame: pl.DataFrame, settings: Values) -> str:
    if not (tests := mechanic_tests(frame, "regret")):
        return f"Too little varied to tell whether the mistakes of `{settings['engine']}` go with a mechanic."
    linked = ", ".join(each.name for each in tests if each.p_adjusted <= ALPHA)
    found = f"mistakes go with {linked}" if linked else "none is shown to go with mistakes"
    return f"Of {count(len(tests), 'mechanic')}, {found}."


AUDIT = Audit(by_mechanic, "Regret and wins by mechanic", finding, summary=summary, split="if-repeatable")
