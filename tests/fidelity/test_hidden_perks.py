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
from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.standin.script import Script


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


def step(fight, combat="c", hidden=True, move="Ann:Explosion:Foe"):
    """Ann's attack, played with the fight's perks and captured without them."""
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


def skirmish(ann=None, foe=None, **statuses):
    return Fight(
        monster("Ann", "Explosion", "Basic Attack", perks=ann or Perks()),
        enemy("Foe", perks=foe or Perks(), statuses=statuses),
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


def attacks(combats, foe=None):
    """In each combat, two hits on a foe with a Dodge, and three times on one without."""
    fights = [skirmish(foe=foe, dodge=1), *[skirmish(foe=foe)] * 3]
    made = [step(fight, move="Ann:Basic Attack:Foe") for fight in fights]
    return Capture.of(
        "hidden", [each.model_copy(update={"combat": name}) for name in combats for each in made]
    )


def test_a_fault_that_luck_explains_in_each_frame_is_charged_by_its_bias():
    dodging_less = Aethermancer({"dodge_every": 3})
    few = crosscheck(attacks("abc"), dodging_less)
    assert (few.drifts, few.unjudged) == ((), {PERKS_EXPLAIN: 3})
    many = crosscheck(attacks("abcdefgh"), dodging_less)
    assert [(each.mechanic, each.severity, each.line % 4) for each in many.drifts] == [("dodge", "P1", 1)] * 8


@pytest.mark.parametrize("foe", [Perks(defense=1), Perks(evasion=(90,))])
def test_a_perk_that_spoils_all_figures_alike_biases_no_mechanic(game, foe):
    result = crosscheck(attacks("abcdefgh", foe), game)
    assert (result.drifts, result.unjudged) == ((), {PERKS_EXPLAIN: 32})


@pytest.mark.parametrize(("basic", "perk", "effects"), [(4, 2, None), (2, 0, "dmg:3:5:target")])
def test_a_bonus_is_a_perk_only_if_every_tooltip_shares_it(game, basic, perk, effects):
    ally = mod.ally("Jotunn")
    ally["Skills"] = [
        mod.skill("Basic Attack", f"2 x {basic} damage against target enemy."),
        mod.skill("Ice Smash", "3 x 5 Water damage against target enemy.", water=1),
    ]
    seen = Follower(game).see(Frame(provenance="live", state=mod.state(Allies=[ally])))
    (jotunn,) = seen.position.view().allies
    assert (jotunn.perks.damage, jotunn.skills[1].effects) == (perk, effects)


def steps(follower, script):
    followed = map(follower.see, harness_frames(Aethermancer(), script))
    return [each.step for each in followed if each and each.step]


def test_a_recording_with_hidden_perks_is_followed_and_raises_no_alarm(game):
    found = steps(Follower(game), Script(seed="dev", combats=3, perks=True))
    # A floor for so small a sample. Without learning it is about a half.
    assert sum(each.moves is not None for each in found) >= 0.75 * len(found)
    assert all(each.perks.damage == 7 for each in found[0].state.enemies)
    assert crosscheck(Capture.of("hidden", found), game, budget=100).drifts == ()


def test_nothing_is_learnt_where_no_perk_is_hidden(game):
    found = steps(Follower(game), Script(seed="dev", combats=1))
    assert {each.unobserved for each in found} == {("minions",)}
    assert {perks for each in found for perks in perks_of(each.next).values()} == {Perks()}


@pytest.mark.parametrize(("hidden", "verdict"), [(False, "EXONERATE"), (True, "INCONCLUSIVE")])
def test_clean_frames_clear_the_rules_only_if_no_perk_is_hidden(game, hidden, verdict):
    result = crosscheck(Capture.of("clean", [step(skirmish(), hidden=hidden)]), game)
    assert (result.judged, result.verdict) == (1, verdict)
    assert {each.status for each in result.mechanics} == {verdict, "untested"}
