from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Cell, Evidence, OpenDrift, Run, Signal, UnitCost
from aetherjudge.judge.ladder import judge, to_pool
from aetherjudge.stats.power import clusters_needed

STANDARD, PAPER = Criteria(), Criteria(rule="paper")
both_rules = pytest.mark.parametrize("criteria", [STANDARD, PAPER], ids=["standard", "paper"])


def signal(better, worse, level=0, measure="defeats_saved", gain=1.0, loss=1.0):
    totals = np.array([gain] * better + [-loss] * worse + [0.0] * level)
    return Signal(measure, totals, np.ones(totals.size, int))


def cost(ratio, low, high, clusters=40, noisy=False):
    return UnitCost(ratio, low, high, "steps", np.full(clusters, float(ratio)), np.ones(clusters), noisy)


def run(found, **rest):
    figures = {"trigger_net": 30, "baseline_defeats": 45, "defeats_delta": -6, "costs": [cost(2, 1.8, 2.2)]}
    return Run("there", found, **{"decided": 60, **figures, **rest})


GOOD, WEAK = run(signal(30, 2, 8)), run(signal(12, 9, 19))
WORSE = run(signal(2, 30, 8), trigger_net=-30, defeats_delta=6)
CHEAP = [cost(0.5, 0.4, 0.6)]
TIES = run(signal(0, 0, 40), decided=0, trigger_net=0, defeats_delta=0, costs=CHEAP)
IDENTICAL = replace(TIES, identical=True)


def evidence(design=GOOD, independent=GOOD, sampled=GOOD, **rest):
    return Evidence(Cell(design, independent, sampled if independent else None), **rest)


def outcome(evidence, criteria=STANDARD):
    judgement = judge(evidence, criteria)
    return judgement.verdict, *judgement.tags


def statuses(evidence, criteria):
    return {clause.name: clause.status for clause in judge(evidence, criteria).gates}


def reasons(evidence, criteria=STANDARD):
    return " ".join(judge(evidence, criteria).reasons)


@both_rules
def test_a_confirmed_affordable_gain_is_ok_and_fails_no_clause(criteria):
    assert outcome(evidence(), criteria) == ("OK",)
    assert "failed" not in statuses(evidence(), criteria).values()


@both_rules
@pytest.mark.parametrize(
    ("changes", "clause"),
    [
        ({"independent": run(signal(4, 0))}, "Combats"),
        ({"sampled": replace(GOOD, baseline_failures=1)}, "Sound baseline"),
        ({"out_of_time": True}, "Time"),
        ({"shared_snapshots": 1}, "Distinct corpora"),
        ({"changed_since_registration": ("the plan",)}, "Registration"),
        ({"doubts": ["A row is a summary."]}, "Sound data"),
    ],
)
def test_unsound_evidence_is_inconclusive_even_if_it_would_falsify(criteria, changes, clause):
    for given in (evidence(**changes), evidence(**{"design": WORSE, **changes})):
        assert judge(given, criteria).verdict == "INCONCLUSIVE"
        assert statuses(given, criteria)[clause] == "failed"
        assert to_pool(given, criteria) == {}


@pytest.mark.parametrize(
    ("change", "clause"), [("decided", "Decided pairs"), ("baseline_defeats", "Defeats to save")]
)
def test_the_paper_rule_needs_something_to_win_on_each_corpus(change, clause):
    given = evidence(replace(WORSE, **{change: 0}))
    assert outcome(given, PAPER) == ("INCONCLUSIVE",)
    assert statuses(given, PAPER)[clause] == "failed"


def test_a_clear_loss_is_rejected_though_the_baseline_is_never_defeated():
    assert outcome(evidence(run(signal(0, 12, 8), baseline_defeats=0), None)) == ("REJECT",)


def test_with_no_defeat_to_save_the_remedy_is_a_harder_corpus():
    assert "no defeat to save; use harder" in reasons(evidence(replace(TIES, baseline_defeats=0), None))


@both_rules
@pytest.mark.parametrize("role", ["design", "independent"])
def test_falsified_on_any_corpus_is_rejected(criteria, role):
    assert outcome(evidence(**{role: WORSE}), criteria) == ("REJECT",)


@pytest.mark.parametrize("change", [{"signal": signal(9, 10, 21)}, {"trigger_net": -1}, {"defeats_delta": 0}])
def test_the_paper_rule_rejects_where_the_standard_rule_does_not(change):
    given = evidence(independent=replace(GOOD, **change))
    assert outcome(given, PAPER) == ("REJECT",)
    assert judge(given, STANDARD).verdict != "REJECT"


def test_a_rejection_for_want_of_a_saved_defeat_says_so():
    conclusion = judge(evidence(replace(GOOD, defeats_delta=0)), PAPER).reasons[0]
    assert conclusion.endswith("asks for a defeat saved on each corpus, and the design corpus gave none.")


@pytest.mark.parametrize(("losses", "verdict"), [(8, "REJECT"), (7, "INCONCLUSIVE")])
def test_the_standard_rule_falsifies_at_half_a_percent(losses, verdict):
    assert outcome(evidence(run(signal(0, losses, 32)), None)) == (verdict,)


def test_a_loss_is_described_with_the_p_value_of_a_loss():
    told = reasons(evidence(run(signal(2, 12, 6)), None))
    assert "worse gives cluster p = 0.00647" in told
    assert "luck" not in told


def test_small_losses_do_not_reject_where_the_other_corpus_shows_large_gains():
    unlucky, typical = run(signal(0, 50)), run(signal(5, 45, gain=30))
    assert outcome(evidence(unlucky, None)) == ("REJECT",)
    assert outcome(evidence(unlucky, typical)) == outcome(evidence(typical, unlucky)) == ("INCONCLUSIVE",)


def test_many_small_gains_do_not_outweigh_a_few_large_losses():
    skewed = run(signal(48, 2, loss=9))
    assert outcome(evidence(skewed, skewed, skewed), PAPER) == ("OK",)
    assert outcome(evidence(skewed, None)) == ("INCONCLUSIVE",)
    assert "p = 0.0139, or 0.122 allowing for skew" in reasons(evidence(skewed, None))


def test_the_design_corpus_withholds_only_through_both_corpora_together():
    level, against = run(signal(5, 6, 29)), run(signal(14, 22, 4))
    assert outcome(evidence(level)) == ("OK",)
    assert outcome(evidence(WEAK), PAPER) == ("INCONCLUSIVE",)
    narrow = evidence(against, run(signal(9, 1, 30)))
    assert outcome(narrow) == ("INCONCLUSIVE",)
    assert [name for name, status in statuses(narrow, STANDARD).items() if status == "failed"] == [
        "Both corpora"
    ]


def test_a_merely_positive_total_is_no_signal():
    assert outcome(evidence(WEAK, None)) == ("INCONCLUSIVE",)


def test_a_pass_states_the_assumption_that_remains():
    assert "A kind that makes up 5.8% of them could have been missed" in reasons(
        evidence(independent=run(signal(45, 5)))
    )


@pytest.mark.parametrize(("criteria", "level"), [(STANDARD, 0.03), (PAPER, 0.05)])
def test_a_corpus_that_does_not_pass_says_how_many_combats_would_settle_it(criteria, level):
    needed = clusters_needed(WEAK.signal.totals, level)
    assert needed > WEAK.clusters
    assert f"about {needed:,} combats" in reasons(evidence(independent=WEAK), criteria)


def test_no_size_settles_a_total_of_nothing():
    assert "no number of combats" in reasons(evidence(run(signal(9, 9, 9)), None))


@pytest.mark.parametrize(
    ("design", "replay", "expected"),
    [
        ((3, 3), (3, 3), ("OK",)),
        ((3, 3), (0, 5), ("INCONCLUSIVE", "TRADE_OFF")),
        ((0, 4), (0, 4), ("INCONCLUSIVE", "TRADE_OFF")),
        ((0, 0), (0, 4), ("OK",)),
    ],
)
def test_a_clear_loss_on_a_guard_withholds_a_pass(design, replay, expected):
    runs = (replace(GOOD, guards=[signal(*each, 40 - sum(each), "deaths")]) for each in (design, replay))
    assert outcome(evidence(*runs)) == expected


def test_a_second_replay_does_not_hide_the_first_ones_loss_on_a_guard():
    harmful, level = (replace(GOOD, guards=[signal(0, lost, 40 - lost, "deaths")]) for lost in (9, 0))
    earlier = [to_pool(evidence(level, harmful), STANDARD)]
    assert outcome(evidence(level, level, earlier_replays=earlier)) == ("INCONCLUSIVE", "TRADE_OFF")


@pytest.mark.parametrize("sampled", [WEAK, WORSE, None])
def test_the_sampled_world_withholds_a_pass_but_never_rejects(sampled):
    assert outcome(evidence(sampled=sampled), PAPER) == ("INCONCLUSIVE", "NOT_ROBUST")
    assert outcome(evidence(sampled=sampled), STANDARD) == ("OK",)


@both_rules
def test_passing_only_with_suspect_snapshots_is_an_open_drift(criteria):
    fragile, sturdy = (OpenDrift(("Burn",), Cell(GOOD, each, GOOD)) for each in (WEAK, GOOD))
    assert outcome(evidence(open_drift=fragile), criteria) == ("INCONCLUSIVE", "OPEN_DRIFT")
    assert outcome(evidence(open_drift=sturdy), criteria) == ("OK",)


@both_rules
@pytest.mark.parametrize("changes", [{"independent": None}, {"spent": True}])
def test_without_a_fresh_corpus_there_is_only_a_signal(criteria, changes):
    assert outcome(evidence(**changes), criteria) == ("SERIOUS_SIGNAL",)
    asking = criteria.model_copy(update={"promotion": True})
    assert outcome(evidence(**changes), asking) == ("INCONCLUSIVE", "INDEPENDENT_CORPUS_NOT_AVAILABLE")


@both_rules
def test_a_spent_corpus_can_still_reject(criteria):
    assert outcome(evidence(independent=WORSE, spent=True), criteria) == ("REJECT",)


TOO_DEAR = ("SERIOUS_SIGNAL", "SERIOUS_SIGNAL_CONFIRMED", "NON_PROMOTABLE_COST")


@both_rules
@pytest.mark.parametrize(
    ("costs", "expected"),
    [
        ([cost(5, 4.01, 6)], TOO_DEAR),
        ([cost(5, 4.0, 6)], ("INCONCLUSIVE",)),
        ([cost(3.9, 3.5, 4.01)], ("INCONCLUSIVE",)),
        ([cost(3.9, 3.5, 4.0)], ("OK",)),
        ([cost(2, 1.8, 2.2), cost(5, 3.9, 6, noisy=True)], ("OK",)),
        ([cost(2, 1.8, 2.2), cost(5, 4.1, 6, noisy=True)], TOO_DEAR),
        ([], ("INCONCLUSIVE",)),
    ],
)
def test_the_whole_cost_interval_meets_the_gate(criteria, costs, expected):
    assert outcome(evidence(independent=replace(GOOD, costs=costs)), criteria) == expected


def test_cost_is_tested_at_half_of_alpha():
    five, six = (run(signal(n, 0), costs=[cost(2, 1.9, 2.1, n)]) for n in (5, 6))
    assert outcome(evidence(independent=five, has_ledger=False))[0] == "INCONCLUSIVE"
    assert outcome(evidence(independent=six, has_ledger=False))[0] == "OK"


def test_a_cost_over_the_gate_is_tagged_wherever_it_is_seen():
    dear = replace(GOOD, costs=[cost(9, 8, 10)])
    assert outcome(evidence(dear, None)) == ("SERIOUS_SIGNAL", "NON_PROMOTABLE_COST")
    assert outcome(evidence(WEAK, replace(WEAK, costs=dear.costs))) == ("INCONCLUSIVE", "NON_PROMOTABLE_COST")
    assert outcome(evidence(dear)) == ("OK", "DESIGN_COST_OVER_GATE")
    assert outcome(evidence(replace(GOOD, costs=[cost(6, 1, 40)]))) == ("OK", "DESIGN_COST_OVER_GATE")
    assert outcome(evidence(dear), PAPER) == ("OK",)


def test_a_cost_that_could_not_be_measured_is_not_the_same_as_none():
    assert outcome(evidence(replace(GOOD, costs=[]), None)) == ("INCONCLUSIVE",)
    assert outcome(evidence(replace(GOOD, costs=None), None)) == ("SERIOUS_SIGNAL",)


def test_a_clause_without_meaning_is_not_applicable():
    bare = Run("there", GOOD.signal, 60)
    found = statuses(evidence(bare, bare, bare), PAPER)
    for name in ("Cost", "Defeats to save", "Defeats (design)", "Trigger subset (design)", "Registration"):
        assert found[name] == "not applicable"
    assert outcome(evidence(bare, bare, bare), PAPER) == ("OK",)


@pytest.mark.parametrize(("clusters", "tags"), [(5, ("FEW_CLUSTERS",)), (19, ("FEW_CLUSTERS",)), (20, ())])
def test_few_clusters_add_a_tag(clusters, tags):
    assert outcome(evidence(run(signal(clusters, 0)))) == ("OK", *tags)


@pytest.mark.parametrize(("looks", "verdict"), [(0, "OK"), (1, "OK"), (2, "INCONCLUSIVE")])
def test_under_the_paper_rule_each_further_replay_halves_alpha(looks, verdict):
    assert outcome(evidence(independent=run(signal(6, 0, 34)), earlier_looks=looks), PAPER) == (verdict,)


def test_a_first_replay_keeps_part_of_alpha_for_later_ones():
    narrow = run(signal(5, 0, 35))
    assert outcome(evidence(independent=narrow)) == ("INCONCLUSIVE",)
    assert outcome(evidence(independent=narrow, has_ledger=False)) == ("OK",)


def test_replays_are_pooled_and_one_that_cannot_be_uses_up_its_share():
    narrow, clear = run(signal(4, 0, 36)), run(signal(6, 0, 34))
    lead, loss = ([to_pool(evidence(independent=each), STANDARD)] for each in (narrow, run(signal(0, 4, 36))))
    assert outcome(evidence(independent=narrow, earlier_replays=lead)) == ("OK",)
    assert outcome(evidence(independent=clear)) == ("OK",)
    for earlier in (loss, [None]):
        assert outcome(evidence(independent=clear, earlier_replays=earlier)) == ("INCONCLUSIVE",)


def test_a_step_that_needs_a_person_says_what_to_do():
    judgement = judge(evidence(blocked="record 50 combats."), STANDARD)
    assert (judgement.verdict, judgement.tags) == ("INCONCLUSIVE", ("EXECUTION_BLOCKED",))
    assert "record 50 combats." in judgement.reasons[0]


@pytest.mark.parametrize("rule", ["standard", "paper"])
def test_identical_play_passes_as_cheaper_only_if_it_is_cheaper(rule):
    criteria = Criteria(rule=rule, goal="cheaper")
    assert outcome(evidence(IDENTICAL, IDENTICAL, IDENTICAL), criteria) == ("OK",)
    dear = replace(IDENTICAL, costs=[cost(0.9, 0.8, 1.0)])
    assert outcome(evidence(IDENTICAL, dear, IDENTICAL), criteria) == ("INCONCLUSIVE",)


@pytest.mark.parametrize(
    ("settings", "verdict"),
    [
        ({}, "INCONCLUSIVE"),
        ({"margin": 0.05}, "INCONCLUSIVE"),
        ({"margin": 0.1}, "OK"),
        ({"margin": 0.1, "alpha": 0.01}, "INCONCLUSIVE"),
        ({"margin": 0.1, "worst_loss": 2}, "INCONCLUSIVE"),
    ],
)
def test_ties_pass_as_cheaper_only_where_they_are_enough_for_the_margin(settings, verdict):
    assert outcome(evidence(TIES, TIES), Criteria(goal="cheaper", **settings)) == (verdict,)


def test_scores_that_never_vary_give_no_worst_loss():
    flat = replace(TIES, signal=replace(signal(0, 0, 400, "score"), extremes=(80, 80)))
    assert "give criteria.worst_loss" in reasons(evidence(flat, flat), Criteria(goal="cheaper", margin=1))
    assert outcome(evidence(flat, flat), Criteria(goal="cheaper", margin=1, worst_loss=80)) == ("OK",)


@pytest.mark.parametrize(("margin", "verdict"), [(0.001, "REJECT"), (0.05, "OK")])
def test_a_cheaper_engine_is_rejected_only_for_a_loss_beyond_the_margin(margin, verdict):
    slightly_worse = replace(TIES, signal=signal(0, 40, 1960))
    assert outcome(evidence(slightly_worse, slightly_worse), Criteria(goal="cheaper", margin=margin)) == (
        verdict,
    )


@pytest.mark.parametrize(("margin", "verdict"), [(0.01, "INCONCLUSIVE"), (0.03, "OK")])
def test_the_paper_rule_holds_a_cheaper_engine_to_its_bound(margin, verdict):
    near = replace(TIES, decided=4, signal=signal(2, 2, 36), least_gain=-0.02)
    criteria = Criteria(rule="paper", goal="cheaper", margin=margin)
    assert outcome(evidence(near, near, near), criteria) == (verdict,)


@both_rules
def test_another_cell_counts_against_the_reference_only_after_holm(criteria):
    doubtful = Cell(replace(WORSE, signal=signal(0, 5, 35)))
    assert outcome(evidence(others={"a": doubtful}), criteria) == ("INCONCLUSIVE",)
    assert outcome(evidence(others={"a": doubtful, "b": Cell(GOOD)}), criteria) == ("OK",)


@both_rules
def test_a_winning_cell_unsettles_a_rejection_but_never_replaces_the_reference(criteria):
    assert outcome(evidence(WORSE, others={"a": Cell(GOOD)}), criteria) == ("INCONCLUSIVE",)
    assert outcome(evidence(WEAK, WEAK, others={"a": Cell(GOOD, GOOD)}), criteria) == ("INCONCLUSIVE",)


def test_cells_that_all_lead_are_not_said_to_contradict_each_other():
    saves_none = replace(GOOD, defeats_delta=0)
    assert outcome(evidence(saves_none, others={"a": Cell(saves_none)}), PAPER) == ("REJECT",)
    told = reasons(evidence(saves_none, others={"a": Cell(GOOD)}), PAPER)
    assert "a defeat saved on each corpus" in told
    assert "contradict" not in told


@pytest.mark.parametrize(
    "settings",
    [
        {"rule": "paper", "measure": "defeats_saved"},
        {"rule": "paper", "measure": "score"},
        {"margin": 0.1},
        {"worst_loss": 1},
        {"goal": "cheaper", "margin": 2, "worst_loss": 1},
        {"alpha": 0},
        {"cost_gate": float("inf")},
    ],
)
def test_senseless_criteria_are_refused(settings):
    with pytest.raises(ValidationError):
        Criteria(**settings)
