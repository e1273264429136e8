"""Each audit is given a fault, and has to point at it."""

from pathlib import Path

import polars as pl
import pytest
from planted_engines import SELF_DEFEATING

from aetherjudge.aethermancer.audits import features, mechanics, regret, rollouts, stability
from aetherjudge.aethermancer.engines.score import explain
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.study.audits.audit import audit_finding, run_audit
from aetherjudge.study.audits.estimates import commonest

AFRAID_TO_WIN = {"lookahead": 1, "tail_rounds": 0, "weights": {"victory": -500}}
LAST = (-1,)


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


def sample(combats, rounds=(2,)):
    """Those rounds of the first combats. Round -1 is a combat's last."""
    design = find_corpus("design", Path(__file__).parents[2])
    kept = list(dict.fromkeys(each.combat for each in design.snapshots))[:combats]
    snapshots = (
        each
        for each in design.snapshots
        if each.combat in kept
        and {each.tags["round"], each.tags["round"] - each.tags["rounds"] - 1} & {*rounds}
    )
    return Corpus.of("sample", snapshots, provenance="synthetic")


def test_the_regret_lab_names_the_term_of_a_bad_weight(game):
    sound = run_audit("regret", game, sample(8, LAST), top_k=2)
    faulty = run_audit("regret", game, sample(8, LAST), top_k=2, parameters=AFRAID_TO_WIN)
    assert faulty.filter(regret.SERIOUS).height >= sound.filter(regret.SERIOUS).height + 3
    assert "decision: outcome" in audit_finding("regret", faulty).sentences[2]


def test_the_regret_lab_sees_a_wasted_flask(game):
    sound = run_audit("regret", game, sample(8, (1,)), top_k=1)
    faulty = run_audit("regret", game, sample(8, (1,)), top_k=1, engine="planted_engines:FlaskWaster")
    wasted = faulty.filter(overuse="flask")
    assert wasted.height >= sound.filter(overuse="flask").height + 3
    assert wasted["played"].str.contains("Flask").all()
    assert (wasted["grade"] != "NONE").mean() > 0.5
    assert f"flask ({wasted.height})" in audit_finding("regret", faulty).sentences[3]


@pytest.mark.parametrize(
    ("step", "gap", "grade"),
    [
        (None, 0, "NONE"),
        ("final_score", 19, "LOW"),
        ("final_score", 20, "MED"),
        ("rounds", 1, "MED"),
        ("allies_alive", 1, "HIGH"),
        ("outcome", 2, "HIGH"),
    ],
)
def test_regret_is_graded_by_the_step_that_decides(step, gap, grade):
    assert regret.grade(rollouts.EndingComparison(int(gap > 0), step, gap), 20) == grade


def test_the_mined_oracle_is_the_reranker(game):
    frame, reranker = run_audit("oracle", game, sample(8)), EngineSpec("beam-rerank-v1").build(game)
    states = [state for _, state in rollouts.positions(game, sample(8))]
    assert frame["best"].to_list() == [rollouts.plan_text(game, s, reranker.decide(s).plan) for s in states]
    assert (frame["oracle_rank"] > 1).any()


def test_oracle_mining_names_the_term_of_a_bad_weight(game):
    frame = run_audit("oracle", game, sample(8), top_k=6, parameters=SELF_DEFEATING | {"lookahead": 1})
    assert commonest(frame, "term")[0][0] == "contextual_damage"


def test_score_stability_names_the_term_of_a_bad_weight(game):
    frame = run_audit("stability", game, sample(20, LAST), parameters=AFRAID_TO_WIN, factors=[0])
    finding = audit_finding("stability", frame)
    assert finding.tag == "MAP"
    assert "helps most is outcome × 0" in finding.sentences[2]
    assert "suspect" in finding.sentences[2]


def test_a_nudge_moves_its_own_term_and_no_other(game):
    moved = set()
    for _, state in rollouts.positions(game, sample(12, (3,))):
        terms = explain(state)
        assert set(terms) == set(stability.TERM_WEIGHTS)
        for term in terms:
            nudged = explain(state, stability.scaled({}, term, 2))
            moved |= {(term, name) for name in terms if nudged[name] != terms[name]}
    assert {pair for pair in moved if pair[0] != pair[1]} == set()
    assert len(moved) >= 10


class Optimist(Aethermancer):
    """Its forecast leaves the enemies less HP than the world does."""

    def apply(self, state, move):
        after = super().apply(state, move)
        if self.outcome(after) or not self.decision_ended(state, after):
            return after
        combat = after.view()
        enemies = tuple(each.model_copy(update={"hp": (each.hp + 1) // 2}) for each in combat.enemies)
        return self.position(combat.model_copy(update={"enemies": enemies}))


def test_the_simulator_forecast_names_the_quantity_that_is_wrong(game):
    settings = {"world": "exact", "seeds": 1, "engine": "heuristic-baseline"}
    sound = run_audit("simulator-forecast", game, sample(12, (1,)), **settings)
    assert audit_finding("simulator-forecast", sound).figures["wrong"] == 0
    finding = audit_finding(
        "simulator-forecast", run_audit("simulator-forecast", Optimist(), sample(12, (1,)), **settings)
    )
    assert finding.sentences[1].startswith("It is biased in enemy_hp by −")
    assert "ally" not in finding.sentences[1]


def test_the_tail_audit_sees_a_tail_that_loses_fights(game):
    finding = audit_finding("tail", run_audit("tail", game, sample(6), engine="planted_engines:RuinousTail"))
    assert (finding.tag, finding.figures["flips_better"]) == ("MAP", 0)
    assert finding.figures["flips_worse"] >= 3


@pytest.mark.parametrize(
    ("combats", "diverged", "tag"), [(80, True, "EXONERATE"), (8, True, "MAP"), (80, False, "MAP")]
)
def test_the_tail_is_exonerated_only_by_enough_fights_in_which_it_mattered(combats, diverged, tag):
    row = {
        "diverged": diverged,
        "gain": 0,
        "strict": False,
        "outcome": "victory",
        "outcome_without": "victory",
    }
    assert (
        audit_finding("tail", pl.DataFrame([row | {"combat": str(each)} for each in range(combats)])).tag
        == tag
    )


def test_the_feature_that_sets_off_a_fault_is_found(game):
    frame = run_audit(
        "features", game, sample(24, (1, 2)), engine="beam", baseline="planted_engines:BadOpener"
    )
    tests = {each.name: each for each in features.feature_tests(frame)}
    assert tests["round"].p_adjusted <= 0.05
    assert tests["round"].auc.high < 0.5
    assert audit_finding("features", frame).tag == "MAP"


def test_the_mechanic_that_sets_off_a_fault_is_found(game):
    frame = run_audit(
        "mechanics", game, sample(32), engine="planted_engines:BadAtPoison", top_k=1, oracle="beam"
    )
    first = mechanics.mechanic_tests(frame, "oracle_win")[0]
    assert (first.name, first.p_adjusted <= 0.05) == ("poison", True)
    assert mechanics.mechanic_tests(frame, "regret")[0].name == "poison"
