"""Feature audit: whether any feature of a state predicts that the reranker beats the beam from it."""

import polars as pl

from aetherjudge.aethermancer.audits import rollouts
from aetherjudge.aethermancer.audits.association import ALPHA, Association, associations
from aetherjudge.aethermancer.audits.rollouts import Parameters
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.engines.score import explain
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import play_out
from aetherjudge.core.protocol import RankingEngine
from aetherjudge.report.markup import count
from aetherjudge.stats.exact import format_p
from aetherjudge.study.audits.audit import Audit, Finding, Values
from aetherjudge.study.audits.estimates import (
    figures_of,
    in_words,
    rate_of,
    share_in_words,
)

USEFUL_AUC = 0.7
"""Single features are exonerated if each one's interval stays short of this, in both directions."""
_NOT_FEATURES = ("snapshot", "combat", "win", "step")


def win_features(
    game: Aethermancer,
    corpus: Corpus,
    engine: str = "beam-rerank-v1",
    parameters: Parameters = None,
    baseline: str = "beam",
) -> pl.DataFrame:
    """A row for each snapshot: whether `engine` earns a STRICT `win` in the exact world, and the features."""
    players = rollouts.player(game, engine, parameters), rollouts.player(game, baseline)
    beam, rows = EngineSpec("beam").build_ranking(game), []
    for place, state in rollouts.positions(game, corpus):
        ours, theirs = (play_out(game, game, each, state).final for each in players)
        result = rollouts.compare(game, ours, theirs)
        label = {"win": result.strict and result.sign > 0, "step": result.step}
        rows.append(place | label | _features(game, state, beam))
    return pl.DataFrame(rows, infer_schema_length=None)


def feature_tests(frame: pl.DataFrame) -> list[Association]:
    return associations(frame, [name for name in frame.columns if name not in _NOT_FEATURES], "win")


def finding(frame: pl.DataFrame) -> Finding:
    tests = feature_tests(frame)
    wins = f"STRICT wins come from {share_in_words(frame, pl.col('win'), 'snapshots')}."
    figures = figures_of("wins", rate_of(frame, pl.col("win"))) | {"features": len(tests)}
    if not tests:
        return Finding("MAP", ("No feature could be tested: nothing varies on one side.", wins), figures)
    linked = [each for each in tests if each.p_adjusted <= ALPHA]
    best = max(linked or tests, key=lambda each: abs(each.auc.value - 0.5))
    open_ = [each.name for each in tests if not _is_useless(each)]
    sentences = (
        f"{len(linked)} of {len(tests)} single-state features are shown to predict a win, by combat and "
        "after Holm's adjustment. "
        f"The strongest is {best.name}, with an AUC of {in_words(best.auc, '.2f')} and an "
        f"adjusted p of {format_p(best.p_adjusted)}.",
        wins,
        f"Those that pass at {ALPHA}: {', '.join(each.name for each in linked) or 'none'}.",
        f"An AUC of {USEFUL_AUC}, in either direction, is ruled out for {len(tests) - len(open_)} of "
        f"{len(tests)}. Combinations of features were not tried.",
    )
    figures |= figures_of("best_auc", best.auc) | {"predictive": len(linked), "best_p": best.p_adjusted}
    return Finding("MAP" if linked or open_ else "EXONERATE", sentences, figures)


def _is_useless(test: Association) -> bool:
    low, high = test.auc.low, test.auc.high
    return low is not None and high is not None and low > 1 - USEFUL_AUC and high < USEFUL_AUC


def _features(game: Aethermancer, state: Position, beam: RankingEngine[Position, Move]) -> dict[str, float]:
    combat, facts, plans = state.view(), game.facts(state), beam.top_k(state, 2).plans
    allies, enemies = ([each for each in side if each.hp] for side in (combat.allies, combat.enemies))
    return {
        "allies_alive": len(allies),
        "enemies_alive": len(enemies),
        "champion": int(any(each.champion for each in enemies)),
        "ally_hp_share": sum(each.hp for each in allies) / sum(each.max_hp for each in combat.allies),
        "weakest_ally_share": min(each.hp / each.max_hp for each in allies),
        **{name: facts[name] for name in ("enemy_hp", "ally_shield", "ally_corruption", "artifact_charges")},
        "ally_aether": sum(combat.ally_aether.values()),
        "enemy_aether": sum(combat.enemy_aether.values()),
        "legal_moves": len(game.legal_moves(state)),
        "beam_score": plans[0].score,
        "beam_margin": plans[0].score - plans[-1].score,
        **{f"term_{name}": points for name, points in explain(state).items()},
    }


def summary(frame: pl.DataFrame, settings: Values) -> str:
    tests, wins = feature_tests(frame), f"where `{settings['engine']}` beats `{settings['baseline']}`"
    if not tests:
        return f"Too little varied to tell whether a feature of a position predicts {wins}."
    features = f"{count(len(tests), 'feature')} of a position"
    if not (linked := [each for each in tests if each.p_adjusted <= ALPHA]):
        return f"None of {features} is shown to predict {wins}."
    best = max(linked, key=lambda each: abs(each.auc.value - 0.5))
    return (
        f"Of {features}, {len(linked)} can help to predict {wins}. The best, `{best.name}`, tells such a "
        f"position from another {max(best.auc.value, 1 - best.auc.value):.0%} of the time, where chance "
        "gives 50%."
    )


AUDIT = Audit(win_features, "Single-state features", finding, summary=summary, split="if-repeatable")
