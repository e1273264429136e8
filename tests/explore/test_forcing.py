"""A what-if differs from the fight that was judged in the forced moves, and in nothing else."""

from dataclasses import replace

import pytest

import aetherjudge as aj
from aetherjudge.aethermancer.explore.analysis import legal_moves
from aetherjudge.aethermancer.explore.forcing import resume


class Moody:
    """Has both a random stream and a memory: its choice depends on how often it has been asked."""

    def __init__(self, game, rng):
        self.rng, self.asked = rng, 0
        self.beam = aj.EngineSpec("beam", {"lookahead": 1, "tail_rounds": 0}).build(game)

    def decide(self, state):
        self.asked += 1
        plans = self.beam.top_k(state, 4).plans
        return list(plans[(self.asked + self.rng.integers(2)) % len(plans)].plan)


@pytest.fixture(scope="module")
def fights(home):
    """Of the beam and of Moody, in both worlds."""
    corpus, found = aj.find_corpus("few", home), []
    with aj.open_executor(1) as pool:
        for terms in ({"limit": 1}, {"world": "sampled", "seeds": 2}):
            plan = aj.BenchPlan(aj.EngineSpec("beam"), aj.EngineSpec(Moody), engine_seeds=(0, 7), **terms)
            result = aj.run_bench(plan, corpus, workspace=home, executor=pool, progress=False)
            pairs = aj.explore(result)._source
            found += [
                f
                for each in result.pairs.select("snapshot", "repeat").rows()
                for f in pairs.duel(*each).fights
            ]
    return found


def test_forcing_what_was_played_repeats_the_fight_at_every_position(fights):
    assert sum(len(fight.moments) for fight in fights) > 150
    for fight in fights:
        for at, moment in enumerate(fight.moments):
            plan = [each.played[0] for each in fight.moments[at:] if each.decision == moment.decision]
            for forced in (plan[0], plan):
                again = aj.what_if(fight, at, forced)
                assert (again.moves_from(0), again.final) == (fight.moves_from(at), fight.final)


def test_an_engine_that_is_asked_again_gives_the_answers_that_were_judged(fights):
    assert all(resume(fight, len(fight.moments))[1] for fight in fights)


def overruled(fight, orders):
    """The moves of one engine, in one go from the start, with some of its answers replaced by plans."""
    setting, asked = fight.setting, iter(range(1000))
    game, engine = setting.game, setting.engine.build(setting.game, setting.engine_seed)

    class Overruled:
        def decide(self, state):
            own = engine.decide(state)
            return aj.Decision(orders.get(next(asked), own.plan))

    playout = aj.play_out(game, setting.new_world(), Overruled(), fight.moments[0].state)
    return tuple(game.encode_move(*each) for turn in playout.turns for each in turn.played)


def test_after_another_move_the_engine_goes_on_with_its_own_stream_and_memory(fights):
    for original in (each for each in fights if "Moody" in each.name):
        fight, orders, game = original, {}, original.setting.game
        # In mid-round, and then once more in the what-if that this gives.
        for round, move in ((2, 2), (3, 1)):
            at = fight.find(round, move)
            now = fight.moments[at]
            other = next(each for each in legal_moves(fight, at) if each not in now.played)
            made = [each for each in fight.history(at) if each.decision == now.decision]
            orders[now.decision] = (
                *(game.decode_move(each.state, each.played[0]) for each in made),
                game.decode_move(now.state, other),
            )
            fight = aj.what_if(fight, at, other)
            whole = tuple(each.played[0] for each in fight.past + fight.moments)
            assert (whole, fight.caveat) == (overruled(original, orders), "")


def test_an_engine_that_now_plays_otherwise_is_said_to(fights):
    changed = replace(fights[0], setting=replace(fights[0].setting, engine=aj.EngineSpec("random")))
    at = changed.find(3)
    played = changed.moments[at].played[0]
    assert aj.what_if(changed, at, played).final == changed.final
    other = next(each for each in legal_moves(changed, at) if each != played)
    assert "does not make the moves on record" in aj.what_if(changed, at, other).caveat


def test_the_rescue_of_design_010_wins_when_its_plan_is_forced(fights):
    lost = fights[0]
    rescue = aj.last_rescue(lost)
    assert (lost.outcome, rescue.option.rollout.outcome) == ("defeat", "victory")
    for plan in (rescue.option, rescue.option.moves, list(rescue.option.moves)):
        assert aj.what_if(lost, rescue.at, plan).final == rescue.option.rollout.final
    later = lost.find(lost.moments[rescue.at].round + 1)
    assert all(plan.rollout.lost for plan in aj.top_plans(lost, later, 8).plans)
    with pytest.raises(aj.InputError, match="not known to be lost"):
        aj.last_rescue(rescue.option.rollout)


def test_with_luck_the_best_plan_is_the_played_one_and_each_ends_as_listed(fights):
    fight = fights[2]
    assert (fight.name, fight.setting.world) == ("beam (baseline)", "sampled")
    for at in {moment.decision: at for at, moment in reversed(list(enumerate(fight.moments)))}.values():
        options = aj.top_plans(fight, at, 2)
        assert (options.plans[0].played, options.mid_plan) == (True, False)
        assert options.plans[0].rollout.final == fight.final
        assert all(aj.what_if(fight, at, each).final == each.rollout.final for each in options.plans)
    assert aj.top_plans(fight, 1, 1).mid_plan


@pytest.mark.parametrize("forced", [[], 3, [3], "Nobody:Endure"])
def test_what_is_no_plan_is_refused(fights, forced):
    with pytest.raises(aj.InputError, match=r"^move"):
        aj.what_if(fights[0], 0, forced)


def test_a_plan_stops_at_the_enemies_turn(fights):
    with pytest.raises(aj.InputError, match="comes after the enemies' turn"):
        aj.what_if(fights[0], 0, fights[0].moves_from(0)[:8])
