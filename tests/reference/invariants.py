"""What must hold of the compiled simulator after any move, whatever the rules say."""

from aetherjudge.aethermancer.combat.simulator import Simulator

from .compare import content

MOST_MOVES_A_ROUND = 3 * (2 + 7) + 1
"""Three allies, each with two turns and seven free actions, and the artifact."""


def check(pair):
    view, rules = pair.view, pair.case.rules
    for monster in view.allies + view.enemies:
        assert 0 <= monster.hp <= monster.max_hp
        assert min([monster.shield, monster.corruption, *monster.statuses.values()]) >= 0
        assert monster.statuses.get("glory", 0) <= 1
    assert min([0, *view.ally_aether.values(), *view.enemy_aether.values()]) == 0
    assert view.round <= rules.round_cap
    assert len(pair.played) <= MOST_MOVES_A_ROUND * view.round
    assert bool(pair.moves) == (pair.position.header.outcome == 0)


def check_resuming(pair):
    """The view is the whole state: resuming from it changes neither it nor what happens next."""
    case = pair.case
    simulator = Simulator(case.mode, case.policy, case.seed)
    resumed = simulator.resume(pair.view, case.rules, content())
    assert resumed.view() == pair.view
    assert resumed.header.outcome == pair.position.header.outcome
    assert simulator.legal_moves(resumed) == pair.moves
    for move in pair.moves[-1:]:
        assert simulator.apply(resumed, move).view() == simulator.apply(pair.position, move).view()


def check_untouched(pair):
    """The position that the last move was made from is as it was."""
    for position, _ in pair.played[-1:]:
        assert position.view() == pair.view_before
