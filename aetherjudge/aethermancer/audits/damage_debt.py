"""Damage debt: HP that the party loses, less HP that the enemies lose, both net of healing."""

import itertools
from typing import Any

import polars as pl

from aetherjudge.aethermancer.audits.fights import Depth, Seeds, fights
from aetherjudge.aethermancer.corpora.generator import round_openings
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.protocol import WorldName
from aetherjudge.study.audits.audit import Audit, Finding, Values
from aetherjudge.study.audits.estimates import figures_of, plain_share, rate_of, share_in_words

IN_DEBT = pl.col("debt") > 0
IN_RELATIVE_DEBT = pl.col("relative_debt") > 0
DEFEAT = pl.col("outcome") == "defeat"

_SCHEMA = pl.Schema(
    {"combat": str, "snapshot": str, "repeat": int, "outcome": str}
    | dict.fromkeys(("round", "rounds_played", "rounds_left", "taken", "dealt", "window", "debt"), int)
    | {"relative_debt": float}
)


def damage_debt(
    game: Aethermancer,
    corpus: Corpus,
    engine: str = "beam",
    parameters: dict[str, Any] | None = None,
    world: WorldName = "sampled",
    seeds: Seeds = 4,
    window: Depth = 3,
) -> pl.DataFrame:
    """A row for each round of each fight. `debt` sums `taken` less `dealt` over the last `window` rounds.

    `relative_debt` counts each as a share of that side's HP at the start, since the sides seldom start equal.
    """
    rows = []
    for start, fight in fights(game, corpus, EngineSpec(engine, parameters or {}), world, seeds):
        openings = round_openings(fight)
        marks = [*map(game.facts, (*openings.values(), fight.final))]
        balances, shares = [], []
        for played, (before, after) in enumerate(itertools.pairwise(marks), 1):
            taken, dealt = (before[side] - after[side] for side in ("ally_hp", "enemy_hp"))
            balances.append(taken - dealt)
            shares.append(taken / marks[0]["ally_hp"] - dealt / marks[0]["enemy_hp"])
            when = {"round": before["round"], "rounds_played": played, "rounds_left": len(openings) - played}
            sums = {"taken": taken, "dealt": dealt, "window": window, "debt": sum(balances[-window:])}
            relative = {"relative_debt": sum(shares[-window:])}
            rows.append(start.labels | {"outcome": fight.outcome} | when | sums | relative)
    return pl.DataFrame(rows, _SCHEMA)


def finding(frame: pl.DataFrame) -> Finding:
    # The last round holds the killing blow itself, so it is left out.
    eve, window = frame.filter(rounds_left=1), frame["window"][0]
    lost, won = eve.filter(DEFEAT), eve.filter(outcome="victory")
    if (before_defeat := rate_of(lost, IN_DEBT)) is None:
        return Finding("MAP", ("No fight of two rounds or more was lost, so there is no defeat to explain.",))
    early = frame.filter(pl.col("rounds_left") > 0, rounds_played=window)
    sentences = (
        f"The {window} rounds before the last were in debt in {share_in_words(lost, IN_DEBT, 'defeats')}, "
        f"against {share_in_words(won, IN_DEBT, 'victories')}.",
        "Counted as shares of each side's starting HP, they were in debt in "
        f"{share_in_words(lost, IN_RELATIVE_DEBT, 'defeats')}, against "
        f"{share_in_words(won, IN_RELATIVE_DEBT, 'victories')}.",
        f"As a warning, by that count and after {window} rounds: defeat followed in "
        f"{share_in_words(early.filter(IN_RELATIVE_DEBT), DEFEAT, 'fights in debt')}, and in "
        f"{share_in_words(early.filter(~IN_RELATIVE_DEBT), DEFEAT, 'others')}.",
        "A party that is outmatched falls into debt however it plays, so this shows no mistake.",
    )
    figures = figures_of("defeats_in_debt", before_defeat)
    figures |= figures_of("victories_in_debt", rate_of(won, IN_DEBT))
    relative = rate_of(lost, IN_RELATIVE_DEBT)
    figures |= figures_of("defeats_in_relative_debt", relative)
    rare = all(each and each.high is not None and each.high < 0.5 for each in (before_defeat, relative))
    return Finding("EXONERATE" if rare else "MAP", sentences, figures)


def summary(frame: pl.DataFrame, settings: Values) -> str:
    if (lost := frame.filter(DEFEAT, rounds_left=1)).is_empty():
        return finding(frame).sentences[0]
    return (
        f"`{settings['engine']}` had been losing more HP than the enemies before "
        f"{plain_share(lost, IN_DEBT, 'defeats')}, and a greater share of its HP before "
        f"{lost.filter(IN_RELATIVE_DEBT).height}."
    )


AUDIT = Audit(damage_debt, "Damage debt", finding, summary=summary, split=True)
