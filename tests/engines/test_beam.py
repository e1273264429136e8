import pytest
from arena import Fight, dealt, enemy, monster

from aetherjudge.aethermancer.combat.view import Perks
from aetherjudge.aethermancer.engines.score import explain
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.catalogue import ENGINES
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import forecast, play_out
from aetherjudge.io.errors import InputError


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


def advice(fight, **parameters):
    plan = EngineSpec("beam", parameters).build(fight.game).decide(fight.position).plan
    return [fight.game.encode_move(fight.position, move) for move in plan]


def test_it_takes_a_win_at_once():
    assert advice(Fight(monster("Ann", "Wind Kick", "Roar"), enemy(hp=12)))[-1] == "Ann:Wind Kick:Foe"


def test_it_staggers_the_enemy_that_would_kill():
    killer = enemy("Killer", poise=("fire", 2), perks=Perks(damage=60))
    fight = Fight(others=[killer])
    assert fight.play(*advice(fight))["Ann"].hp > 90


def test_it_drinks_the_flask_to_survive_and_not_otherwise():
    def drinks(hp):
        fight = Fight(monster("Ann", hp=hp), enemy(hp=16), items=["Monster Flask"])
        return "Aethermancer:Monster Flask:Ann" in advice(fight)

    assert (drinks(3), drinks(90)) == (True, False)


def test_it_saves_aether_for_a_dear_attack():
    fight = Fight(monster("Ann", "Fire Dash", "Flame Skewer"), enemy(hp=37), ally_aether={"fire": 1})
    assert (
        play_out(
            fight.game, fight.game, EngineSpec("beam").build(fight.game), fight.position
        ).final.header.round
        == 2
    )


def test_it_captures_a_staggered_enemy():
    fight = Fight(foe=enemy(stagger="loses_turn"), items=["Capture Action"])
    assert advice(fight)[-1] == "Aethermancer:Capture Action:Foe"
    assert "Aethermancer:Capture Action:Foe" not in advice(fight, artifacts=False)


@pytest.mark.parametrize("rules", ["game", "paper"])
def test_top_k_gives_whole_distinct_plans_best_first(rules):
    game = Aethermancer(rules)
    beam = EngineSpec("beam").build(game)
    for seed in range(8):
        state = dealt(game, seed, tier=1 + seed % 3)
        plans = beam.top_k(state, 5).plans
        reached = [forecast(game, state, each.plan) for each in plans]
        assert len(set(reached)) == len(plans) > 1
        assert all(game.decision_ended(state, after) for after in reached)
        assert [each.score for each in plans] == sorted((each.score for each in plans), reverse=True)
        assert plans[0].plan == beam.decide(state).plan


def test_the_terms_add_up_to_the_leaf_score(game):
    state = dealt(game, 1)
    best = EngineSpec("beam", {"lookahead": 1, "tail_rounds": 0}).build(game).top_k(state, 1).plans[0]
    terms = explain(forecast(game, state, best.plan))
    assert sum(terms.values()) == pytest.approx(best.score)
    assert {"contextual_damage", "aether_stock", "contextual_dot", "poise_progress"} <= set(terms)


def test_the_score_reads_its_context():
    def term(name, foe=None, **fields):
        return explain(Fight(monster("Ann", "Ignite"), foe, **fields).position)[name]

    doomed = {"statuses": {"poison": 30}}
    saved_when_doomed = term("contextual_damage", enemy(hp=10, **doomed)) - term(
        "contextual_damage", enemy(hp=20, **doomed)
    )
    assert (
        0
        < saved_when_doomed
        < term("contextual_damage", enemy(hp=10)) - term("contextual_damage", enemy(hp=20))
    )
    poisoned = {"statuses": {"poison": 5}}
    assert 0 < term("contextual_dot", enemy(shield=9, **poisoned)) < term("contextual_dot", enemy(**poisoned))
    assert term("aether_stock", ally_aether={"wind": 2}) < 0 < term("aether_stock", ally_aether={"fire": 2})


@pytest.mark.parametrize(
    "change",
    [
        {"lookahead": 2},
        {"widths": [4]},
        {"inner_widths": [4]},
        {"diversity": False},
        {"lineage": False},
        {"deduplicate": False},
        {"plan_share": 1},
        {"tail_margin": 1000},
        {"forecast": "scripted"},
        {"chance": "expected"},
        {"weights": {"enemy_hp": -3}},
    ],
    ids=lambda change: next(iter(change)),
)
def test_each_mechanism_changes_the_search_and_the_fingerprint(game, change):
    states = [dealt(game, seed, tier=2) for seed in range(4)]
    usual, changed = EngineSpec("beam"), EngineSpec("beam", change)
    assert [usual.build(game).top_k(s, 3) for s in states] != [
        changed.build(game).top_k(s, 3) for s in states
    ]
    assert usual.fingerprint(game) != changed.fingerprint(game)


@pytest.mark.parametrize("key", ENGINES)
def test_a_decision_depends_only_on_the_visible_state(game, key):
    """Not on the trial's seed, or on what the process searched before."""
    state = dealt(game, 3)
    first = [
        play_out(game, game.world("sampled", seed), EngineSpec(key).build(game), state).turns[0].decision
        for seed in range(3)
    ]
    assert first[0] == first[1] == first[2]


@pytest.mark.parametrize("key", ENGINES)
def test_every_engine_plays_under_the_papers_rules(key):
    game = Aethermancer("paper")
    for state in (dealt(game, 5), game.decode(Aethermancer().encode(dealt(Aethermancer(), 5)))):
        fight = play_out(game, game.world("sampled", 1), EngineSpec(key).build(game), state)
        assert len(fight.turns) > 1
        assert fight.outcome == game.outcome(fight.final)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"lookahed": 2}, "no such setting"),
        ({"widths": [0]}, "widths"),
        ({"weights": {"enemy_hpp": 1}}, "enemy_hp"),
    ],
)
def test_a_bad_parameter_is_refused(game, parameters, cause):
    with pytest.raises(InputError, match=cause):
        EngineSpec("beam", parameters).build(game)
