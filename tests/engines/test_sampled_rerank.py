import pytest
from arena import dealt

from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import play_out
from aetherjudge.core.protocol import Decision, Ranking, ScoredPlan
from aetherjudge.io.errors import InputError

KEY = "beam-rerank-sampled-v1"


class Wager:
    """One bet. A move's worth is added to the future's luck, and a positive sum wins."""

    def __init__(self, *worths, shared=200, own=0):
        self.worths, self.shared, self.own, self.met = worths, shared, own, []

    def legal_moves(self, state):
        return range(len(self.worths))

    def outcome(self, state):
        return None if state is None else "victory" if state > 0 else "defeat"

    def decision_ended(self, before, after):
        return True

    def evaluate(self, state):
        return state

    def world(self, name, seed):
        game = self

        class Future:
            def apply(self, state, move):
                game.met.append((move, seed))
                shared, own = seed % 201 / 100 - 1, (seed >> 8 * (move + 1)) % 201 / 100 - 1
                return game.worths[move] + game.shared * shared + game.own * own

        return Future()


class InOrder:
    def __init__(self, game):
        self.game = game

    def decide(self, state):
        return Decision((0,), 7)

    def top_k(self, state, k):
        return Ranking(tuple(ScoredPlan((move,), 0, 0) for move in self.game.legal_moves(state)[:k]), 7)


def bet(game, seed=0, **parameters):
    engines = dict.fromkeys(("base", "rollout"), f"{__name__}:InOrder")
    return EngineSpec(KEY, engines | parameters).build(game, seed).decide(None)


def test_common_futures_find_a_small_edge_under_large_luck():
    game = Wager(0, -5, 2, 5, -1, 1)
    decision = bet(game, safe=1, hopeless=-1)
    assert decision.plan == (3,)
    met = [[seed for move, seed in game.met if move == rank] for rank in range(6)]
    assert all(seeds == met[0][: len(seeds)] for seeds in met)
    assert len(met[1]) < len(met[3]) == len(met[0]) == len(set(met[0]))
    assert decision.steps == 7 + len(game.met)


def test_noise_alone_overrides_the_base_engine_less_as_more_evidence_is_asked():
    def overrides(evidence):
        games = [Wager(0, 0, shared=0, own=50) for _ in range(60)]
        return sum(bet(game, seed, evidence=evidence).plan != (0,) for seed, game in enumerate(games))

    assert overrides(3) <= 2 < 10 <= overrides(0)
    assert bet(Wager(0, 0, 0), safe=1, hopeless=-1, evidence=0).plan == (0,)


@pytest.mark.parametrize("worth", [5000, -5000])
def test_a_decided_fight_costs_only_the_scouts(worth):
    decision = bet(Wager(worth, worth + 100), scouts=3)
    assert decision == Decision((0,), 7 + 3, {"early_exits": 1})


def test_the_trials_seed_changes_no_decision_on_the_same_visible_state():
    game = Aethermancer()
    small = {"top_k": 3, "stages": [2], "scouts": 2, "base_parameters": {"lookahead": 1}}
    spec = EngineSpec(KEY, {"safe": 1, "hopeless": -1, **small})
    fights = [
        play_out(game, game.world("sampled", seed), spec.build(game, 5), dealt(game, 1)) for seed in range(3)
    ]
    assert len({fight.final for fight in fights}) > 1
    turns = [turn for fight in fights for turn in fight.turns]
    assert any(turn.decision.counts.get("overrides") for turn in turns)
    # A new engine, which has met no world, decides every state of every trial alike.
    assert all(spec.build(game, 5).decide(turn.state) == turn.decision for turn in turns)
    assert any(spec.build(game, 6).decide(turn.state) != turn.decision for turn in turns)


def test_the_fingerprint_covers_both_engines_and_a_bad_one_is_refused():
    game = Aethermancer()
    details = EngineSpec(KEY, {"base": "beam", "rollout": "heuristic-baseline"}).configuration(game)[
        "details"
    ]
    assert details["rollout"] == EngineSpec("heuristic-baseline").configuration(game)
    assert details["base"] == EngineSpec("beam").configuration(game)
    for parameters in ({"base": "random"}, {"rollout_parameters": {"depht": 1}}, {"stages": [1]}):
        with pytest.raises(InputError):
            EngineSpec(KEY, parameters).build(game)
