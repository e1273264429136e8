"""Outcome telemetry: how each fight ended, who did the harm, and what was wasted or left unused."""

import math
from collections import Counter
from typing import Any

import polars as pl

from aetherjudge.aethermancer.audits.fights import Seeds, Start, fights, moves_of, species_of
from aetherjudge.aethermancer.combat.codes import event
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT, FIRST_ENEMY, PARTY
from aetherjudge.aethermancer.engines.variants import ARTIFACTS, overuse
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import Playout
from aetherjudge.core.protocol import WorldName
from aetherjudge.study.audits.audit import Audit, Finding, Values
from aetherjudge.study.audits.estimates import (
    figures_of,
    in_words,
    mean_of,
    plain_share,
    rate_of,
    share_in_words,
)

LOST = pl.col("outcome") == "defeat"
FLASK_UNUSED = pl.col("flasks_left") > 0

_NO_ENEMY = "debuffs and own effects"
_COUNTS = (
    "rounds", "allies_lost", "first_loss_round", "ally_hp", "enemy_hp", "captures", "damage_taken",
    "flasks_overused", "whips_overused", "flasks_left",
)  # fmt: skip
_SCHEMA = pl.Schema(
    {"combat": str, "snapshot": str, "repeat": int, "outcome": str, "champion": bool, "main_harm": str}
    | dict.fromkeys(_COUNTS, int)
)


def outcome_telemetry(
    game: Aethermancer,
    corpus: Corpus,
    engine: str = "beam",
    parameters: dict[str, Any] | None = None,
    world: WorldName = "sampled",
    seeds: Seeds = 4,
) -> pl.DataFrame:
    """A row for each fight. `main_harm` is the species that dealt the party most damage."""
    played = fights(game, corpus, EngineSpec(engine, parameters or {}), world, seeds)
    return pl.DataFrame([start.labels | _telemetry(game, start, fight) for start, fight in played], _SCHEMA)


def finding(frame: pl.DataFrame) -> Finding:
    lost = frame.filter(LOST)
    overused, unused = pl.col("flasks_overused") > 0, FLASK_UNUSED
    timeouts = frame.filter(outcome="timeout").height
    sentences = [
        f"The engine lost {share_in_words(frame, LOST, 'fights')}, and ran out of rounds in {timeouts}. It "
        f"overused a Flask in {share_in_words(frame, overused, 'fights')}."
    ]
    if lost.height:
        sentences.append(
            f"A Flask was left unused in {share_in_words(lost, unused, 'defeats')}. At a defeat the enemies "
            f"had on average {in_words(mean_of(lost, pl.col('enemy_hp'), (0, math.inf)), '.0f')} HP left."
        )
    if (harms := lost.drop_nulls("main_harm").group_by("main_harm").len().sort("len", "main_harm")).height:
        name, defeats = harms.row(-1)
        sentences.append(f"The commonest main source of harm was {name}, in {defeats} of {lost.height}.")
    figures = (
        figures_of("defeats", rate_of(frame, LOST))
        | figures_of("flask_overused", rate_of(frame, overused))
        | figures_of("lost_with_a_flask", rate_of(lost, unused))
    )
    return Finding("MAP", tuple(sentences), figures)


def _telemetry(game: Aethermancer, start: Start, fight: Playout[Position, Move]) -> dict[str, Any]:
    harm: Counter[str] = Counter()
    overused: Counter[str | None] = Counter()
    losses = []
    for state, move in moves_of(fight):
        after, log = start.world.trace(state, move)
        # Judged on the forecast, since the engine cannot be blamed for its luck.
        overused[overuse(state, move, game.apply(state, move))] += 1
        for kind, victim, source, amount in log[["kind", "actor", "source", "amount"]].tolist():
            if kind == event.DAMAGED and victim < FIRST_ENEMY:
                harm[species_of(state, source) if source >= FIRST_ENEMY else _NO_ENEMY] += amount
        losses += [state.header.round] * (state.header.alive & ~after.header.alive & PARTY).bit_count()
    final, facts = fight.final, game.facts(fight.final)
    artifacts = zip(final.linked.skills[AETHERMANCER_SLOT], final.record["charges"].tolist(), strict=False)
    return {
        "outcome": fight.outcome,
        "champion": any(each and each.champion for each in final.linked.roster.monsters[FIRST_ENEMY:]),
        "main_harm": max(harm, key=harm.__getitem__, default=None),
        "rounds": facts["round"] - start.state.header.round + 1,
        "allies_lost": len(losses),
        "first_loss_round": min(losses, default=None),
        **{name: facts[name] for name in ("ally_hp", "enemy_hp", "captures")},
        "damage_taken": harm.total(),
        "flasks_overused": overused["flask"],
        "whips_overused": overused["whip"],
        "flasks_left": sum(charges for skill, charges in artifacts if ARTIFACTS.get(skill.name) == "flask"),
    }


def summary(frame: pl.DataFrame, settings: Values) -> str:
    return (
        f"`{settings['engine']}` loses {plain_share(frame, LOST, 'fights')}, "
        f"{frame.filter(LOST, FLASK_UNUSED).height} of them with a Flask still unused."
    )


AUDIT = Audit(outcome_telemetry, "Outcome telemetry", finding, summary=summary, split=True)
