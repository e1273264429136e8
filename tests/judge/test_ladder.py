from dataclasses import replace

import pytest
from pydantic import ValidationError

from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Cell, Cost, Evidence, OpenDrift, Run, Signal
from aetherjudge.judge.ladder import judge
from aetherjudge.stats.power import clusters_needed

STANDARD, PAPER = Criteria(), Criteria(rule="paper")
both_rules = pytest.mark.parametrize("criteria", [STANDARD, PAPER], ids=["standard", "paper"])


def signal(total, p_value, reversed_p_value, lower_bound=None):
    by_cluster = [total + 10] + [-1] * 10 + [0] * 29
    return Signal(total, p_value, reversed_p_value, by_cluster, lower_bound)


GOOD = Run("some", 40, 60, signal(50, 1e-6, 1.0), 30, 45, -6, Cost(2.0, 1.8, 2.2))
WEAK = replace(GOOD, signal=signal(5, 0.2, 0.85))
WORSE = replace(GOOD, signal=signal(-50, 1.0, 1e-6), trigger_net=-30, defeats_delta=6)
IDENTICAL = Run("some", 40, 0, signal(0, 1.0, 1.0, -0.07), 0, 0, 0, Cost(0.5, 0.4, 0.6))


def evidence(design=GOOD, independent=GOOD, sampled=GOOD, **rest):
    return Evidence(Cell(design, independent, sampled if independent else None), **rest)


def outcome(evidence, criteria):
    judgement = judge(evidence, criteria)
    return judgement.verdict, *judgement.tags


def statuses(evidence, criteria):
    return {clause.name: clause.status for clause in judge(evidence, criteria).gates}


@both_rules
def test_a_confirmed_affordable_gain_is_ok_and_fails_no_clause(criteria):
    assert outcome(evidence(), criteria) == ("OK",)
    assert "failed" not in statuses(evidence(), criteria).values()


@both_rules
@pytest.mark.parametrize(
    ("changes", "clause"),
    [
        ({"independent": replace(GOOD, clusters=4)}, "Combats"),
        ({"design": replace(GOOD, decided=0)}, "Decided pairs"),
        ({"independent": replace(GOOD, baseline_defeats=0, defeats_delta=0)}, "Defeats to save"),
        ({"sampled": replace(GOOD, baseline_failures=1)}, "Sound baseline"),
        ({"out_of_time": True}, "Time"),
        ({"shared_snapshots": 1}, "Distinct corpora"),
        ({"changed_since_registration": ("the plan",)}, "Registration"),
    ],
)
def test_unsound_evidence_is_inconclusive_even_if_it_would_falsify(criteria, changes, clause):
    for given in (evidence(**changes), evidence(**{"design": WORSE, **changes})):
        assert judge(given, criteria).verdict == "INCONCLUSIVE"
        assert statuses(given, criteria)[clause] == "failed"


def test_no_defeat_to_save_is_no_obstacle_where_defeats_do_not_gate():
    run = replace(GOOD, baseline_defeats=0, defeats_delta=0)
    assert outcome(evidence(run, run), Criteria(measure="strict_wins")) == ("OK",)


@both_rules
@pytest.mark.parametrize("role", ["design", "independent"])
def test_falsified_on_any_corpus_is_rejected(criteria, role):
    assert outcome(evidence(**{role: WORSE}), criteria) == ("REJECT",)


@pytest.mark.parametrize(
    "change", [{"signal": signal(-1, 0.6, 0.5)}, {"trigger_net": -1}, {"defeats_delta": 0}]
)
def test_the_paper_rule_rejects_where_the_standard_rule_does_not(change):
    given = evidence(independent=replace(GOOD, **change))
    assert outcome(given, PAPER) == ("REJECT",)
    assert judge(given, STANDARD).verdict != "REJECT"


@pytest.mark.parametrize(("p", "verdict"), [(0.005, "REJECT"), (0.0051, "INCONCLUSIVE")])
def test_the_standard_rule_falsifies_at_half_a_percent(p, verdict):
    assert outcome(evidence(replace(GOOD, signal=signal(-9, 0.999, p))), STANDARD) == (verdict,)


def test_a_weak_design_corpus_passes_only_the_standard_rule():
    assert outcome(evidence(WEAK), STANDARD) == ("OK",)
    assert outcome(evidence(WEAK), PAPER) == ("INCONCLUSIVE",)


@both_rules
def test_a_corpus_that_does_not_pass_says_how_many_combats_would_settle_it(criteria):
    judgement = judge(evidence(independent=WEAK), criteria)
    assert judgement.verdict == "INCONCLUSIVE"
    needed = clusters_needed(WEAK.signal.by_cluster)
    assert needed > WEAK.clusters
    assert f"about {needed:,} combats" in " ".join(judgement.reasons)


def test_no_size_settles_a_total_of_nothing():
    judgement = judge(evidence(replace(GOOD, signal=signal(0, 0.55, 0.55))), STANDARD)
    assert "no number of combats" in " ".join(judgement.reasons)


@pytest.mark.parametrize("sampled", [WEAK, WORSE, None])
def test_the_sampled_world_withholds_a_pass_but_never_rejects(sampled):
    assert outcome(evidence(sampled=sampled), PAPER) == ("INCONCLUSIVE", "NOT_ROBUST")
    assert outcome(evidence(sampled=sampled), STANDARD) == ("OK",)


@both_rules
def test_passing_only_with_suspect_snapshots_is_an_open_drift(criteria):
    fragile, sturdy = (OpenDrift(("Burn",), Cell(GOOD, run, GOOD)) for run in (WEAK, GOOD))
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


@both_rules
@pytest.mark.parametrize(
    ("cost", "expected"),
    [
        (Cost(5, 4.01, 6), ("SERIOUS_SIGNAL", "SERIOUS_SIGNAL_CONFIRMED", "NON_PROMOTABLE_COST")),
        (Cost(5, 4.0, 6), ("INCONCLUSIVE",)),
        (Cost(3.9, 3.5, 4.01), ("INCONCLUSIVE",)),
        (Cost(3.9, 3.5, 4.0), ("OK",)),
    ],
)
def test_the_whole_cost_interval_meets_the_gate(criteria, cost, expected):
    assert outcome(evidence(independent=replace(GOOD, cost=cost)), criteria) == expected


@both_rules
def test_the_cost_on_the_design_corpus_does_not_gate(criteria):
    assert outcome(evidence(replace(GOOD, cost=Cost(9, 8, 10))), criteria) == ("OK",)


def test_a_clause_without_meaning_is_not_applicable():
    bare = Run("table", 40, 60, GOOD.signal)
    found = statuses(evidence(bare, bare, bare), PAPER)
    for name in ("Cost", "Defeats to save", "Defeats (design)", "Trigger subset (design)", "Registration"):
        assert found[name] == "not applicable"
    assert outcome(evidence(bare, bare, bare), PAPER) == ("OK",)


@pytest.mark.parametrize(("clusters", "tags"), [(5, ("FEW_CLUSTERS",)), (19, ("FEW_CLUSTERS",)), (20, ())])
def test_few_clusters_add_a_tag(clusters, tags):
    assert outcome(evidence(replace(GOOD, clusters=clusters)), STANDARD) == ("OK", *tags)


@both_rules
@pytest.mark.parametrize(("replays", "verdict"), [(0, "OK"), (1, "OK"), (2, "INCONCLUSIVE")])
def test_each_further_replay_halves_alpha(criteria, replays, verdict):
    run = replace(GOOD, signal=signal(12, 0.025, 0.98))
    assert outcome(evidence(independent=run, earlier_replays=replays), criteria) == (verdict,)


def test_a_step_that_needs_a_person_says_what_to_do():
    judgement = judge(evidence(blocked="record 50 combats."), STANDARD)
    assert (judgement.verdict, judgement.tags) == ("INCONCLUSIVE", ("EXECUTION_BLOCKED",))
    assert "record 50 combats." in judgement.reasons[0]


@pytest.mark.parametrize("rule", ["standard", "paper"])
def test_identical_play_passes_as_cheaper_only_if_it_is_cheaper(rule):
    criteria = Criteria(rule=rule, goal="cheaper")
    assert outcome(evidence(IDENTICAL, IDENTICAL, IDENTICAL), criteria) == ("OK",)
    dear = replace(IDENTICAL, cost=Cost(0.9, 0.8, 1.0))
    assert outcome(evidence(IDENTICAL, dear, IDENTICAL), criteria) == ("INCONCLUSIVE",)


@pytest.mark.parametrize(("margin", "verdict"), [(0.01, "INCONCLUSIVE"), (0.03, "OK")])
def test_a_cheaper_engine_must_exclude_a_loss_beyond_the_margin(margin, verdict):
    run = replace(IDENTICAL, decided=4, signal=signal(-2, 0.8, 0.3, -0.02))
    assert outcome(evidence(run, run), Criteria(goal="cheaper", margin=margin)) == (verdict,)


@both_rules
def test_another_cell_counts_against_the_reference_only_after_holm(criteria):
    doubtful = Cell(replace(WORSE, signal=signal(-9, 0.98, 0.03)))
    assert outcome(evidence(others={"a": doubtful}), criteria) == ("INCONCLUSIVE",)
    assert outcome(evidence(others={"a": doubtful, "b": Cell(GOOD)}), criteria) == ("OK",)


@both_rules
def test_a_winning_cell_unsettles_a_rejection_but_never_replaces_the_reference(criteria):
    assert outcome(evidence(WORSE, others={"a": Cell(GOOD)}), criteria) == ("INCONCLUSIVE",)
    assert outcome(evidence(WEAK, WEAK, others={"a": Cell(GOOD, GOOD)}), criteria) == ("INCONCLUSIVE",)


def test_cells_that_all_save_no_defeat_agree_on_rejection():
    run = replace(GOOD, defeats_delta=0)
    assert outcome(evidence(run, others={"a": Cell(run)}), PAPER) == ("REJECT",)


@pytest.mark.parametrize(
    "settings",
    [
        {"rule": "paper", "measure": "defeats_saved"},
        {"margin": 0.1},
        {"alpha": 0},
        {"cost_gate": float("inf")},
    ],
)
def test_senseless_criteria_are_refused(settings):
    with pytest.raises(ValidationError):
        Criteria(**settings)
