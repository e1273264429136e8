"""What advice says a plan costs, and how it compares plans."""

from dataclasses import replace

import pytest
from arena import Fight, dealt, enemy, monster

import aetherjudge.aethermancer.explore.drawing  # noqa: F401
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.advice import advise, ranked_plans
from aetherjudge.aethermancer.live.forecast import Cost, forecast
from aetherjudge.aethermancer.live.reasons import why_each_leads, why_it_loses
from aetherjudge.aethermancer.mod.reader import read_state
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.study.explore.drawing import as_html

ANN, BOB = "Ann:Basic Attack:Foe", "Bob:Basic Attack:Foe"
ANN_ELSEWHERE, BOB_ELSEWHERE = "Ann:Basic Attack:Twin", "Bob:Basic Attack:Twin"


def ahead(fight, *moves, score=None):
    plan = [fight.game.decode_move(fight.position, move) for move in moves]
    return forecast(fight.game, fight.position, plan, score)


def why(ours, theirs):
    return why_each_leads([ours, theirs])[0]


def test_a_cost_counts_hp_corruption_and_charges():
    fight = Fight(monster("Ann", hp=50), items=["Monster Flask"])
    assert str(ahead(fight, ANN, BOB).cost) == "4 HP, 1 Corruption, 0 charges"
    healed = ahead(fight, "Aethermancer:Monster Flask:Ann", ANN, BOB)
    assert str(healed.cost) == f"0 HP ({healed.end.view().allies[0].hp - 50} healed), 1 Corruption, 1 charge"


def test_a_death_is_a_cost_and_no_cure():
    cost = ahead(Fight(monster("Ann", hp=2, corruption=9)), ANN, BOB).cost
    assert cost == Cost(hp=2, corruption=0, charges=0, deaths=("Ann",), whole_turn=True)
    assert str(cost).endswith("; Ann dies")


def test_a_reason_is_true_whichever_plan_the_engine_puts_first():
    fight = Fight(foe=enemy(hp=8), others=[enemy("Twin", at="Bob")])
    kill, spare = ahead(fight, ANN, BOB), ahead(fight, ANN, BOB_ELSEWHERE)
    assert why(kill, spare) == ("Beats plan 2: it leaves you with 1 less Corruption and kills Foe.")
    assert why(spare, kill).startswith("Behind plan 2 in this forecast: it leaves you with 1 more Corruption")
    assert "Foe alive" in why_it_loses(spare, kill)
    assert why_it_loses(kill, spare) == "it is no worse in this forecast"


def test_a_trade_tells_both_sides():
    fight = Fight(monster("Ann", hp=50), items=["Monster Flask"])
    healed, plain = ahead(fight, "Aethermancer:Monster Flask:Ann", ANN, BOB), ahead(fight, ANN, BOB)
    gap = plain.cost.hp - healed.cost.hp
    assert f"it leaves you with {gap} more HP; but it spends 1 more charge." in why(healed, plain)
    assert f"it spends 1 fewer charge; but it leaves you with {gap} less HP." in why(plain, healed)


@pytest.mark.parametrize(
    ("score", "opening"), [(400.0, "As good as"), (300.0, "Level with"), (None, "Level with")]
)
def test_plans_are_as_good_as_each_other_only_if_the_engine_agrees(score, opening):
    fight = Fight(others=[enemy("Twin")])
    ours, theirs = ahead(fight, ANN, BOB, score=400.01), ahead(fight, ANN_ELSEWHERE, BOB_ELSEWHERE)
    assert why(ours, replace(theirs, score=score)).startswith(opening)


def test_probabilities_that_differ_are_not_called_alike():
    level = ahead(Fight(), ANN, BOB)
    assert why(replace(level, score=0.9), replace(level, score=0.87)).startswith("Level with")


def test_hp_is_no_reason_once_the_fight_is_won():
    fight = Fight(monster("Ann", hp=50), enemy(hp=4), items=["Monster Flask"])
    plain, healed = ahead(fight, ANN), ahead(fight, "Aethermancer:Monster Flask:Ann", ANN)
    assert why(plain, healed) == "Beats plan 2: it spends 1 fewer charge."


def test_a_plan_that_stops_short_does_not_pass_for_a_cheap_one():
    fight = Fight()
    short = ahead(fight, ANN)
    assert "before your other moves" in str(short.cost)
    assert why(short, ahead(fight, ANN, BOB)).startswith("Not comparable")


@pytest.mark.parametrize("rules", ["game", "paper"])
@pytest.mark.parametrize("engine", ["beam", "beam-rerank-v1", "beam-value-averaged-v1"])
def test_no_reason_hides_a_difference_in_what_lasts(rules, engine):
    game = Aethermancer(rules)
    for seed in range(4):
        start = dealt(game, seed)
        ranked = ranked_plans(game, EngineSpec(engine).build(game), start, 3)
        plans = [forecast(game, start, *each) for each in ranked]
        for ours, theirs, reason in zip(plans, plans[1:], why_each_leads(plans), strict=False):
            if reason.startswith("Not comparable"):
                continue
            gap = ours.cost.corruption - theirs.cost.corruption
            assert (f"{abs(gap)} {'more' if gap > 0 else 'less'} Corruption" in reason) == (gap != 0)
            assert ("charge" in reason) == (ours.cost.charges != theirs.cost.charges)
            dearer = gap > 0 or ours.cost.charges > theirs.cost.charges
            assert not (dearer and reason.startswith(("Beats", "As good", "Level")))


def test_the_example_of_round_three_is_explained_everywhere(cli, shared):
    path = shared / "game/harness/examples/02_state_combat_round3.json"
    plans, text = cli("advise", path, "--json").json["plans"], " ".join(cli("advise", path).out.split())
    assert [bool(plan["why_it_leads"]) for plan in plans] == [True, True, False]
    assert all(plan["why_it_leads"] in text for plan in plans[:2])
    assert text.count("Forecast cost: ") == 3
    assert {"hp", "corruption", "charges"} <= set(plans[0]["cost"])

    game = Aethermancer()
    advice = advise(game, read_state(path, game.content), EngineSpec("beam"))
    assert str(advice.plans[0].cost) in as_html(advice)
    assert "plan 2" in as_html(advice)
