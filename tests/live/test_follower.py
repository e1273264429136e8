import copy

import mod_states as mod
import pytest

from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.following.follower import Follower
from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.moves import play
from aetherjudge.aethermancer.mod.reader import parse_state
from aetherjudge.io.errors import InputError

OUTSIDE = Frame(provenance="live")


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


def as_shown(state):
    """The mod's own fields, which do not tell who has acted."""
    state = copy.deepcopy(state)
    state.pop("AetherJudge", None)
    for ally in state["Allies"]:
        for skill in ally["Skills"]:
            skill["CanUse"] = True
    return state


def after(game, state, *moves):
    return as_shown(play(game, parse_state(state, game.content), moves).state)


def frame(state, **fields):
    return Frame(provenance="live", state=state, **fields)


def watching(game, state, **fields):
    follower = Follower(game)
    follower.see(OUTSIDE)
    return follower, follower.see(frame(state, **fields))


def to_move(followed):
    return [ally.name for ally in followed.position.view().allies if ally.turns_left]


def test_it_follows_a_round_move_by_move(game):
    start = mod.state(Round=1)
    follower, seen = watching(game, start)
    assert (to_move(seen), seen.doubts, seen.step) == (["Jotunn", "Nixe"], (), None)
    moves = ["Jotunn:Ice Smash:Serket", "Aethermancer:Monster Flask:Nixe", "Nixe:Basic Attack:Naga"]
    waiting = [["Nixe"], ["Nixe"], ["Jotunn", "Nixe"]]
    for count in (1, 2, 3):
        seen = follower.see(frame(after(game, start, *moves[:count])))
        assert (seen.step.moves, to_move(seen), seen.doubts) == ((moves[count - 1],), waiting[count - 1], ())
        assert seen.position.view().artifact_used == (count == 2)
    assert (seen.combat, seen.position.header.round) == (1, 2)


def test_two_moves_between_polls_are_both_found(game):
    start = mod.state(Round=1)
    follower, _ = watching(game, start)
    moves = ("Aethermancer:Monster Flask:Nixe", "Jotunn:Ice Smash:Naga")
    assert sorted(follower.see(frame(after(game, start, *moves))).step.moves) == list(moves)


def test_a_repeat_and_a_change_of_the_current_monster_are_no_moves(game):
    start = mod.state(Round=1)
    follower, _ = watching(game, start)
    assert follower.see(frame(start)) is None
    assert follower.see(frame(start | {"CurrentActorIndex": 1, "Gold": 9})) is None


def test_twins_leave_it_unsure_until_the_other_one_moves(game):
    smash = mod.skill("Ice Smash", "3 x 3 Water damage against target enemy.", water=1)
    start = mod.state(
        Round=1, Allies=[mod.ally("Jotunn 1", smash), mod.ally("Jotunn 2", smash), mod.ally("Nixe")]
    )
    follower, _ = watching(game, start)
    seen = follower.see(frame(after(game, start, "Jotunn 2:Ice Smash:Naga")))
    assert seen.step.moves is None
    assert [doubt.split(" may")[0] for doubt in seen.doubts] == ["Jotunn 1", "Jotunn 2"]
    seen = follower.see(frame(after(game, start, "Jotunn 2:Ice Smash:Naga", "Jotunn 1:Ice Smash:Naga")))
    assert (to_move(seen), seen.doubts) == (["Nixe"], ())


def test_joining_in_mid_round_is_unsure_until_the_round_ends(game):
    start = mod.state()
    follower = Follower(game)
    assert follower.see(frame(after(game, start, "Jotunn:Ice Smash:Naga"))).doubts
    seen = follower.see(frame(after(game, start, "Jotunn:Ice Smash:Naga", "Nixe:Basic Attack:Serket")))
    assert (seen.doubts, seen.step.moves) == ((), ("Nixe:Basic Attack:Serket",))
    assert [ally.turns_left for ally in seen.step.state.allies] == [0, 1]


def test_a_hook_is_believed_about_who_acted_and_what_was_played(game):
    start = mod.state()
    follower = Follower(game)
    assert follower.see(frame(start, acted=(), combat="a")).doubts == ()
    moves = ("Nixe:Basic Attack:Serket", "Jotunn:Ice Smash:Naga")
    assert (
        follower.see(frame(after(game, start, *moves), acted=(), combat="a", moves=moves)).step.moves == moves
    )


def test_a_move_that_hits_too_hard_is_still_recorded(game):
    start = mod.state(Round=1)
    follower, _ = watching(game, start)
    harder = after(game, start, "Jotunn:Ice Smash:Naga")
    harder["Enemies"][0]["Hp"] -= 2
    seen = follower.see(frame(harder))
    assert seen.step.moves == ("Jotunn:Ice Smash:Naga",)
    assert seen.position.view().enemies[0].hp == harder["Enemies"][0]["Hp"]


def test_a_change_that_no_move_explains_is_marked(game):
    start = mod.state(Round=1)
    follower, _ = watching(game, start)
    odd = copy.deepcopy(start)
    odd["Enemies"][1]["Buffs"] = [mod.stacks("Power", 7)]
    seen = follower.see(frame(odd))
    assert (seen.combat, seen.step.moves, to_move(seen)) == (1, None, ["Jotunn", "Nixe"])
    assert seen.doubts


def test_the_same_line_up_met_again_is_another_combat(game):
    start = mod.state(Round=1, Enemies=[mod.enemy("Naga", hp=50)])
    hit = after(game, start, "Jotunn:Ice Smash:Naga")
    later = after(game, start, "Jotunn:Ice Smash:Naga", "Nixe:Basic Attack:Naga")
    elsewhere = after(game, start, "Jotunn:Basic Attack:Naga", "Nixe:Basic Attack:Naga")

    def combats(*frames):
        follower, _ = watching(game, start)
        return [seen.combat for each in frames if (seen := follower.see(each))]

    assert combats(frame(hit), OUTSIDE, frame(later)) == [1, 2]
    assert combats(frame(hit), frame(later), frame(hit)) == [1, 1, 2]
    assert combats(frame(hit), frame(start)) == [1, 2]
    assert combats(frame(hit), frame(elsewhere, after_gap=True)) == [1, 2]
    assert combats(frame(hit), frame(later | {"Round": 5}, after_gap=True)) == [1, 2]
    assert combats(frame(hit), frame(later, after_gap=True)) == [1, 1]
    assert combats(frame(hit), frame(later | {"Round": 5}, after_skip=True)) == [1, 1]
    assert combats(frame(hit, combat="a"), frame(later, combat="b")) == [2, 3]


def test_an_unusable_frame_is_refused_and_the_combat_goes_on(game):
    start = mod.state(Round=1)
    follower, _ = watching(game, start)
    with pytest.raises(InputError, match="Allies"):
        follower.see(frame(start | {"Allies": []}))
    assert follower.see(frame(after(game, start, "Jotunn:Ice Smash:Naga"))).combat == 1


def test_an_enemy_staggered_last_round_acts_in_this_one(game):
    weak = [{"Element": "Water", "Current": 1, "Max": 6}]
    start = mod.state(Round=1, Enemies=[mod.enemy("Naga", Poise=weak), mod.enemy("Serket")])
    follower, _ = watching(game, start)
    moves = ("Jotunn:Ice Smash:Naga", "Nixe:Basic Attack:Serket")
    stages = [follower.see(frame(after(game, start, *moves[:count]))) for count in (1, 2)]
    assert [each.position.view().enemies[0].stagger for each in stages] == ["loses_turn", "recovering"]


def test_enemy_actions_join_by_place_and_an_unknown_attack_is_read_from_its_tooltip(game):
    start = mod.state(
        Allies=[mod.ally("Nixe 2"), mod.ally("Nixe 1")],
        Enemies=[mod.enemy("Ooze 2", intent=("Moon Bite", "Nixe")), mod.enemy("Ooze 1", hp=0, intent=None)],
    )
    bite = {"name": "Moon Bite", "description": "<b>3</b> x <b>7</b> Fire damage against target enemy.\n"}
    skills = [{"name": "Basic Attack"}, bite | {"elements": ["Fire"]}]
    intent = {"skillName": "Moon Bite", "targetName": "Nixe", "targetIndex": 1}
    listed = [{"name": "Ooze", "skills": skills, "intentions": each} for each in ([intent], [])]
    seen = Follower(game).see(
        frame(start, enemy_actions={"success": True, "enemies": listed}, levels={"Nixe": 4})
    )
    ooze = seen.position.view().enemies[0]
    assert (ooze.intents[0].target, ooze.skills[1].effects, ooze.level) == (
        "Nixe 1",
        "dmg:3:7:target:fire",
        4,
    )
    assert any("Moon Bite" in line and "tooltip" in line for line in seen.unmodelled)

    other = Follower(game).see(frame(start, enemy_actions={"success": True, "enemies": listed[:1]}))
    assert any("does not fit" in line for line in other.assumed)
