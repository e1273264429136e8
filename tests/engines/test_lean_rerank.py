from dataclasses import replace

import pytest
from arena import dealt

from aetherjudge.aethermancer.engines.beam import Beam
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import play_out

OFF = dict.fromkeys(("reuse", "share", "cut"), False)


class Narrow(Beam):
    """Counts the steps of every search that is really made."""

    searched = 0

    def __init__(self, game, rng):
        super().__init__(game, rng, lookahead=1, widths=(4,), inner_widths=(4,), tail_rounds=0)

    def top_k(self, state, k):
        ranking = super().top_k(state, k)
        Narrow.searched += ranking.steps
        return ranking


class Shuffled(Narrow):
    repeatable = False

    def __init__(self, game, rng):
        super().__init__(game, rng)
        self.rng = rng

    def top_k(self, state, k):
        ranking = super().top_k(state, 3)
        order = self.rng.permutation(len(ranking.plans))[:k]
        return replace(ranking, plans=tuple(ranking.plans[rank] for rank in order))


NARROW, SHUFFLED = f"{__name__}:Narrow", f"{__name__}:Shuffled"


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


def fight(game, seed, world, key, **parameters):
    """The moves, and the steps."""
    engine = EngineSpec(key, parameters).build(game, seed)
    turns = play_out(game, game.world(world, seed), engine, dealt(game, seed)).turns
    return [turn.played for turn in turns], sum(turn.decision.steps for turn in turns)


@pytest.mark.parametrize("world", ["exact", "sampled"])
@pytest.mark.parametrize(("base", "fights"), [("beam", 1), ("beam-generic", 1), (NARROW, 5), (SHUFFLED, 2)])
def test_it_makes_the_rerankers_moves(game, world, base, fights):
    for seed in range(fights):
        moves, steps = fight(game, seed, world, "beam-rerank-v1", base=base)
        lean_moves, lean_steps = fight(game, seed, world, "beam-rerank-lean-v1", base=base)
        assert lean_moves == moves
        assert lean_steps == steps if base == SHUFFLED else lean_steps <= steps


@pytest.mark.parametrize("saving", ["reuse", "cut"])
def test_a_saving_saves_steps_and_changes_no_move(game, saving):
    plain = fight(game, 7, "exact", "beam-rerank-v1", base=NARROW)
    assert fight(game, 7, "exact", "beam-rerank-lean-v1", base=NARROW, **OFF) == plain
    moves, steps = fight(game, 7, "exact", "beam-rerank-lean-v1", base=NARROW, **OFF | {saving: True})
    assert moves == plain[0]
    assert steps < plain[1]


class Stairs:
    """Climb one to three at a time, past the top. Lines meet often, and there is no bound."""

    steps = 0

    def legal_moves(self, height):
        return [] if self.outcome(height) else [1, 2, 3]

    def apply(self, height, move):
        self.steps += 1
        return height + move

    def decision_ended(self, before, after):
        return before != after

    def outcome(self, height):
        return "victory" if height >= 20 else None

    def key(self, height):
        return height

    evaluate = key

    def chain(self, height):
        return (-(height % 3),)


def test_rollouts_that_meet_share_their_searches():
    def climb(key, **switches):
        game = Stairs()
        turns = play_out(
            game, game, EngineSpec(key, {"base": "beam-generic"} | switches).build(game), 0
        ).turns
        return [turn.played for turn in turns], sum(turn.decision.steps for turn in turns)

    plain, shared = climb("beam-rerank-v1"), climb("beam-rerank-lean-v1", **OFF | {"share": True})
    both = climb("beam-rerank-lean-v1")
    assert plain[0] == shared[0] == both[0]
    assert plain[1] > shared[1] > both[1]


def test_its_steps_are_the_work_done_and_no_trial_helps_the_next(game):
    before = Narrow.searched + game.steps
    _, steps = fight(game, 1, "exact", "beam-rerank-lean-v1", base=NARROW)
    assert steps == Narrow.searched + game.steps - before
    assert fight(game, 1, "exact", "beam-rerank-lean-v1", base=NARROW)[1] == steps


@pytest.mark.parametrize("rules", ["game", "paper"])
def test_no_ending_exceeds_the_games_bound(rules):
    game = Aethermancer(rules)
    for seed in range(8):
        engine = EngineSpec(NARROW if seed % 2 else "random").build(game, seed)
        played = play_out(game, game.world("sampled", seed), engine, dealt(game, seed))
        bounds = [game.best_chain(turn.state) for turn in played.turns]
        assert bounds == sorted(bounds, reverse=True)
        assert bounds[-1] >= game.chain(played.final)
