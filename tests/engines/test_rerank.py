import pytest
from arena import dealt

from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import play_out
from aetherjudge.io.errors import InputError


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


def ending(game, state, key, **parameters):
    return game.chain(play_out(game, game, EngineSpec(key, parameters).build(game), state).final)


def test_in_the_exact_world_it_never_loses_to_the_beam_and_sometimes_wins(game):
    states = [dealt(game, seed) for seed in range(5)]
    pairs = [(ending(game, s, "beam-rerank-v1", top_k=2), ending(game, s, "beam")) for s in states]
    assert all(ours >= theirs for ours, theirs in pairs)
    assert any(ours > theirs for ours, theirs in pairs)


def test_its_steps_include_its_rollouts(game):
    state, beam = dealt(game, 1), EngineSpec("beam").build(game)
    ranking = beam.top_k(state, 2)
    turns = [turn for each in ranking.plans for turn in play_out(game, game, beam, state, each.plan).turns]
    expected = ranking.steps + sum(turn.decision.steps + len(turn.played) for turn in turns)
    assert EngineSpec("beam-rerank-v1", {"top_k": 2}).build(game).decide(state).steps == expected


def test_the_early_exit_fires_only_over_its_margin(game):
    state = dealt(game, 2)
    ranking = EngineSpec("beam").build(game).top_k(state, 2)
    lead = ranking.plans[0].leaf_score - ranking.plans[1].leaf_score

    def decide(margin):
        return (
            EngineSpec("beam-rerank-v1", {"early_exit": "leaf-margin", "margin": margin})
            .build(game)
            .decide(state)
        )

    assert (decide(lead / 2).counts, decide(lead / 2).steps) == ({"early_exits": 1}, ranking.steps)
    assert decide(lead + 1).counts["reranks"] == 1


@pytest.mark.parametrize(
    "spec", [EngineSpec("beam-rerank-v1", {"margin": float("inf")}), EngineSpec("os:sep")]
)
def test_what_cannot_be_an_engine_is_refused(game, spec):
    with pytest.raises(InputError, match=spec.key):
        spec.fingerprint(game)


def test_the_skip_key_is_the_reranker_with_settings_of_its_own(game):
    settings = {"top_k": 2, "early_exit": "dominance", "margin": 6}
    skip = EngineSpec("beam-rerank-skip-v1")
    assert skip.fingerprint(game) == EngineSpec("beam-rerank-v1", settings).fingerprint(game)
    states = [dealt(game, seed) for seed in range(6)]
    rankings = [EngineSpec("beam").build(game).top_k(state, 2).plans for state in states]
    skipped = ["early_exits" in skip.build(game).decide(state).counts for state in states]
    assert skipped == [first.score - second.score > 6 for first, second in rankings]
    assert len(set(skipped)) == 2
