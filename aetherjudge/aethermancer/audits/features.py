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
from aetherjudge.report.chart import Chart
from aetherjudge.stats.exact import format_p
from aetherjudge.study.audits.audit import Audit, Finding
from aetherjudge.study.audits.estimates import figures_of, in_words, rate_of, share_in_words
from aetherjudge.study.audits.forest import forest
from aetherjudge.study.audits.record import AuditResult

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


def feature_aucs(result: AuditResult) -> Chart:
    tests = sorted(feature_tests(result.frame), key=lambda each: -each.auc.value)
    rows = {
        f"{each.name} (p {format_p(each.p_adjusted)}){' *' if each.p_adjusted <= ALPHA else ''}": each.auc
        for each in tests
    }
    note = (
        f"{result.frame['win'].sum()} STRICT wins of {result.record.settings['engine']} over "
        f"{result.record.settings['baseline']}, in the exact world. Each p is by combat, with Holm's "
        f"adjustment for {len(tests)} features; * marks p ≤ {ALPHA}. Intervals are not adjusted."
    )
    axis = "AUC: the chance that a won snapshot has the higher value (0.5 is no link)"
    title = "Does one feature of a state predict a win?"
    return forest(result, "auc", title, {"AUC": rows}, axis=axis, note=note, percent=False, reference=0.5)


AUDIT = Audit(win_features, "Single-state features", finding, figures=[feature_aucs], split="if-repeatable")
