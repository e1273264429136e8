"""The game hides perks: they are learnt, and no drift that one explains is charged."""

import mod_states as mod
import pytest
from arena import Fight, enemy, monster
from polled_frames import harness_frames

from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.combat.view import Perks
from aetherjudge.aethermancer.fidelity.capture import Capture, Transition
from aetherjudge.aethermancer.fidelity.crosscheck import PERKS_EXPLAIN, TOO_SELDOM, crosscheck
from aetherjudge.aethermancer.fidelity.perks import perks_of, with_perks
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.following.follower import Follower
from aetherjudge.aethermancer.live.following.learning import LearningFollower
from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.standin.script import Script


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


def step(fight, combat="c", hidden=True):
    """Ann's attack, played with the fight's perks and captured without them."""
    move = "Ann:Explosion:Foe"
    after = Simulator().apply(fight.position, fight.game.decode_move(fight.position, move)).view()
    none = dict.fromkeys(perks_of(after), Perks())
    return Transition(
        provenance="stand-in",
        combat=combat,
        state=with_perks(fight.view, none),
        moves=[move],
        next=with_perks(after, none),
        unobserved=["perks"] * hidden,
    )


def skirmish(ann=None, foe=None):
    return Fight(
        monster("Ann", "Explosion", perks=ann or Perks()),
        enemy("Foe", perks=foe or Perks()),
        others=[enemy("Other")],
    )


@pytest.mark.parametrize(
    "perks",
    [
        {"ann": Perks(damage=2)},
        {"ann": Perks(crit_chance=(90,), crit_damage=2)},
        {"foe": Perks(defense=1)},
        {"foe": Perks(evasion=(90,))},
    ],
)
def test_a_difference_that_a_legal_perk_explains_is_not_charged(game, perks):
    fight = skirmish(**perks)
    assert crosscheck(Capture.of("shown", [step(fight, hidden=False)]), game).severity == "P1"
    result = crosscheck(Capture.of("hidden", [step(fight, name) for name in "abc"]), game)
    assert (result.drifts, result.unjudged) == ((), {PERKS_EXPLAIN: 3})


@pytest.mark.parametrize(
    ("combats", "verdict"), [("ab", "INCONCLUSIVE"), ("aaa", "INCONCLUSIVE"), ("aab", "DRIFT")]
)
def test_what_no_legal_perk_explains_is_charged_once_it_recurs(game, combats, verdict):
    fight = skirmish(ann=Perks(damage=25))
    result = crosscheck(Capture.of("hidden", [step(fight, name) for name in combats]), game)
    assert result.verdict == verdict
    assert result.unjudged == ({} if verdict == "DRIFT" else {TOO_SELDOM: len(combats)})


@pytest.mark.parametrize(("basic", "perk", "effects"), [(4, 2, None), (2, 0, "dmg:3:5:target")])
def test_a_bonus_is_a_perk_only_if_every_tooltip_shares_it(game, basic, perk, effects):
    ally = mod.ally("Jotunn")
    ally["Skills"] = [
        mod.skill("Basic Attack", f"2 x {basic} damage against target enemy."),
        mod.skill("Ice Smash", "3 x 5 Water damage against target enemy.", water=1),
    ]
    seen = LearningFollower(game).see(Frame(provenance="live", state=mod.state(Allies=[ally])))
    (jotunn,) = seen.position.view().allies
    assert (jotunn.perks.damage, jotunn.skills[1].effects) == (perk, effects)


def steps(follower, script):
    followed = map(follower.see, harness_frames(Aethermancer(), script))
    return [each.step for each in followed if each and each.step]


def test_a_recording_with_hidden_perks_is_followed_and_raises_no_alarm(game):
    found = steps(LearningFollower(game), Script(seed="dev", combats=3, perks=True))
    # A floor for so small a sample. Without learning it is about a half.
    assert sum(each.moves is not None for each in found) >= 0.75 * len(found)
    assert all(each.perks.damage == 7 for each in found[0].state.enemies)
    assert crosscheck(Capture.of("hidden", found), game, budget=100).drifts == ()


def test_nothing_is_learnt_where_no_perk_is_hidden(game):
    script = Script(seed="dev", combats=1)
    assert steps(LearningFollower(game), script) == steps(Follower(game), script)


@pytest.mark.parametrize(("hidden", "verdict"), [(False, "EXONERATE"), (True, "INCONCLUSIVE")])
def test_clean_frames_clear_the_rules_only_if_no_perk_is_hidden(game, hidden, verdict):
    result = crosscheck(Capture.of("clean", [step(skirmish(), hidden=hidden)]), game)
    assert (result.judged, result.verdict) == (1, verdict)
