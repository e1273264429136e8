from pathlib import Path

import polars as pl
import pytest
from arena import Fight, enemy, monster

from aetherjudge.aethermancer.combat.view import Perks
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus, Snapshot
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.study.audits.audit import audit_finding, run_audit

NARROW = {"lookahead": 1, "widths": [4], "inner_widths": [4], "tail_rounds": 0}


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


@pytest.fixture(scope="module")
def corpus():
    design = find_corpus("design", Path(__file__).parents[2]).snapshots
    return Corpus.of(
        "sample", [each for each in design if each.tags["round"] == 1][:12], provenance="synthetic"
    )


def audit(name, game, corpus, **changes):
    frame = run_audit(name, game, corpus, parameters=NARROW | changes, seeds=1)
    return frame, audit_finding(name, frame)


def losses(ours, theirs):
    """Eight fights against an enemy with too much HP to beat. The figures are each side's damage perk."""
    snapshots = []
    for hp in range(30, 38):
        ann, bob = (monster(name, hp=hp, perks=Perks(damage=ours)) for name in ("Ann", "Bob"))
        foe = enemy(hp=20_000, max_hp=20_000, poise=("wind", 999), perks=Perks(damage=theirs))
        fight = Fight(ann, foe, bob=bob)
        snapshots.append(Snapshot(str(hp), str(hp), fight.game.encode(fight.position)))
    return Corpus.of("lost", snapshots, provenance="synthetic")


@pytest.mark.parametrize(("ours", "theirs", "share"), [(0, 10, 1), (30, 0, 0)])
def test_debt_points_at_a_party_that_is_outhit_and_only_relative_debt_at_one_outlasted(
    game, ours, theirs, share
):
    _, found = audit("damage-debt", game, losses(ours, theirs))
    assert (found.figures["defeats_in_debt"], found.figures["defeats_in_relative_debt"]) == (share, 1)
    assert found.tag == "MAP"


def test_debt_is_exonerated_when_defeats_come_without_it(game):
    frame, _ = audit("damage-debt", game, losses(30, 0))
    assert audit_finding("damage-debt", frame.with_columns(relative_debt=-0.1)).tag == "EXONERATE"


def test_debt_adds_up_the_hp_of_a_known_fight():
    fight = Fight(
        monster("Ann", hp=12), enemy(hp=2000, max_hp=2000, poise=("wind", 99)), bob=monster("Bob", hp=12)
    )
    snapshot = Snapshot("one", "one", fight.game.encode(fight.position))
    corpus = Corpus.of("one", [snapshot], provenance="synthetic")
    frame = run_audit("damage-debt", fight.game, corpus, world="exact", window=2)
    ending = run_audit("outcome-telemetry", fight.game, corpus, world="exact").row(0, named=True)
    before = fight.game.facts(fight.position)
    assert frame["taken"].sum() == before["ally_hp"] - ending["ally_hp"]
    assert frame["dealt"].sum() == 2000 - ending["enemy_hp"]
    assert frame["rounds_left"].to_list() == list(reversed(range(ending["rounds"])))
    rolled = frame.select((pl.col("taken") - pl.col("dealt")).rolling_sum(2, min_samples=1)).to_series()
    assert frame["debt"].to_list() == rolled.to_list()
    assert (ending["outcome"], ending["allies_lost"]) == ("defeat", 2)
    assert ending["main_harm"] == fight.view.enemies[0].form


def test_telemetry_points_at_wasted_flasks(game, corpus):
    _, sound = audit("outcome-telemetry", game, corpus)
    _, wasteful = audit("outcome-telemetry", game, corpus, weights={"artifact_charge": -200})
    assert wasteful.figures["flask_overused_low"] > sound.figures["flask_overused"]


def test_the_debt_penalty_applies_only_while_recent_rounds_are_in_debt():
    def at(number, ours, theirs):
        view = Fight(monster("Ann", hp=ours, max_hp=100), enemy(hp=theirs, max_hp=100)).view
        return game.position(view.model_copy(update={"round": number}))

    game = Fight().game
    engine = EngineSpec("beam-debt-v1", {"window": 2}).build(game)
    history = [(1, 50, 100), (2, 30, 95), (3, 30, 90), (4, 30, 85), (1, 10, 100)]
    assert [engine.decide(at(*each)).counts["in_debt"] for each in history] == [0, 1, 1, 0, 0]


def test_in_debt_it_plays_the_beam_with_shifted_hp_weights(game):
    design = find_corpus("design", Path(__file__).parents[2]).snapshots[:20]
    weights = {"ally_hp": 6.4, "aethermancer_hp": 6.8, "enemy_hp": -6}
    beams = [EngineSpec("beam", each).build(game) for each in ({}, {"weights": weights})]
    changed = 0
    for snapshot in design:
        state = game.decode(snapshot.state)
        if snapshot.tags["round"] == 1:
            engine = EngineSpec("beam-debt-v1", {"penalty": 5, "window": 1}).build(game)
        decision = engine.decide(state)
        assert decision.plan == beams[decision.counts["in_debt"]].decide(state).plan
        changed += decision.counts["in_debt"] and decision.plan != beams[0].decide(state).plan
    assert changed
