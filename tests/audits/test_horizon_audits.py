from pathlib import Path

import numpy as np
import polars as pl
import pytest

from aetherjudge.aethermancer.audits.fights import moves_of, starts
from aetherjudge.aethermancer.audits.forecast_drift import WRONG_ACTION, WRONG_MOVE
from aetherjudge.aethermancer.audits.perfect_forecast import PerfectForecast, attributed
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import play_out
from aetherjudge.core.protocol import Decision
from aetherjudge.io.errors import InputError
from aetherjudge.study.audits.audit import audit_finding, run_audit

NARROW = {"widths": [4], "inner_widths": [4], "tail_rounds": 0}


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


def sample(combats, rounds=1):
    design = find_corpus("design", Path(__file__).parents[2]).snapshots
    kept = list(dict.fromkeys(each.combat for each in design))[:combats]
    chosen = (each for each in design if each.combat in kept and each.tags["round"] <= rounds)
    return Corpus.of("sample", chosen, provenance="synthetic")


class Contrary(Simulator):
    """The forecast, except that one species always announces its basic action."""

    def __init__(self, species):
        super().__init__()
        self.species = species

    def apply(self, position, move):
        after = super().apply(position, move)
        if after.header.round == position.header.round:
            return after
        record = np.frombuffer(after.data, after.record.dtype).copy()
        for slot, monster in enumerate(after.linked.roster.monsters[4:], 4):
            if monster and monster.form == self.species:
                record["units"]["intents"]["skill"][0, slot] = 0
        return after._replace(data=record.tobytes())


def test_forecast_drift_clears_a_right_forecast_and_names_the_species_of_a_wrong_one(game):
    corpus, settings = sample(8), {"parameters": NARROW, "world": "exact", "depth": 2}
    clean = run_audit("forecast-drift", game, corpus, **settings)
    assert clean.select(WRONG_MOVE.eq_missing(False).all()).item()
    assert audit_finding("forecast-drift", clean).figures["wrong_move"] == 0

    paid = clean.filter(pl.col("played") != "Basic Attack", depth=1).group_by("species").len()
    species = paid.sort("len", "species")["species"][-1]
    planted = Aethermancer()
    planted.world = lambda name, seed: Contrary(species)
    frame = run_audit("forecast-drift", planted, corpus, **settings)
    found = audit_finding("forecast-drift", frame)
    assert found.tag == "MAP"
    assert found.sentences[1].startswith(f"{species} is mispredicted")
    assert "surprise is Basic Attack in place of" in found.sentences[1]
    assert frame.filter(WRONG_ACTION, depth=0).is_empty()


class Fickle:
    """It changes its mind with depth, in round 2 alone."""

    def __init__(self, game, rng, lookahead: int = 3):
        self.game, self.deep = game, lookahead > 3

    def decide(self, state):
        return Decision((self.game.legal_moves(state)[-1 if self.deep and state.header.round == 2 else 0],))


def test_depth_disagreement_finds_the_round_in_which_depth_matters(game):
    frame = run_audit("depth-disagreement", game, sample(6, rounds=3), engine=f"{__name__}:Fickle")
    assert frame["disagree"].to_list() == (frame["round"] == 2).to_list()
    assert audit_finding("depth-disagreement", frame).sentences[-1].startswith("Round 2 holds")


def test_a_depth_never_disagrees_with_itself(game):
    frame = run_audit("depth-disagreement", game, sample(4), parameters=NARROW, deep=3)
    assert frame.height == 4
    assert not frame["disagree"].any()


def test_the_oracle_changes_decisions_only_where_the_forecast_is_wrong(game):
    def audit(**parameters):
        settings = {"parameters": NARROW | parameters, "world": "exact"}
        return run_audit("drift-attribution", game, sample(8, rounds=2), **settings)

    right, wrong = audit(), audit(forecast="scripted")
    assert not (right["shallow_misled"] | right["deep_misled"]).any()
    assert audit_finding("drift-attribution", right).tag == "EXONERATE"
    assert wrong["deep_misled"].any()
    assert wrong["oracle_disagrees"].to_list() == right["disagree"].to_list()


def test_the_attributed_share_is_what_the_oracle_removes():
    left = [True, False, False, False]
    frame = pl.DataFrame({"combat": list("aaaabbbb"), "disagree": True, "oracle_disagrees": left * 2})
    assert attributed(frame).value == 0.75


def test_a_win_that_the_oracle_foresees_comes_true_whatever_the_dice(game):
    foreseen = 0
    for start in starts(game, sample(6), "sampled", 2):
        oracle = PerfectForecast(game, start.world, **NARROW, lookahead=1, weights={"victory": 50_000})
        fight = play_out(game, start.world, oracle, start.state)
        for turn in fight.turns:
            sure = oracle.top_k(turn.state, 1).plans[0].score > 25_000
            assert sure == (turn is fight.turns[-1] and fight.outcome == "victory")
            foreseen += sure
        assert len(moves_of(fight)) == sum(len(turn.decision.plan) for turn in fight.turns)
    assert foreseen


def test_the_oracle_cannot_be_built_as_an_engine(game):
    for parameters in ({}, {"world": 0}):
        with pytest.raises(InputError, match="world"):
            EngineSpec(
                "aetherjudge.aethermancer.audits.perfect_forecast:PerfectForecast", parameters
            ).configuration(game)


def test_foresight_is_worth_nothing_where_the_forecast_is_right(game):
    timid = NARROW | {"weights": {"enemy_hp": 3, "enemy_alive": 100}}
    frame = run_audit("foresight", game, sample(3), parameters=timid, world="exact")
    assert frame["shallow_lost"].any()
    assert frame["shallow_lost"].to_list() == frame["shallow_oracle_lost"].to_list()
    assert audit_finding("foresight", frame).figures["saved_by_oracle"] == 0
