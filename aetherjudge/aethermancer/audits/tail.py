"""Rollout tail: whether the greedy rollouts that break the beam's near ties change how fights end."""

import polars as pl

from aetherjudge.aethermancer.audits import rollouts
from aetherjudge.aethermancer.audits.association import adjusted_p_values
from aetherjudge.aethermancer.audits.rollouts import Parameters
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.playout import play_out
from aetherjudge.stats.exact import format_p
from aetherjudge.study.audits.audit import Audit, Finding, Values
from aetherjudge.study.audits.estimates import figures_of, plain_share, rate_of, share_in_words

FLIPPED = pl.col("outcome") != pl.col("outcome_without")
TOLERANCE = 0.05
"""The tail is exonerated if it is shown to flip no more than this share of outcomes."""
_COLUMNS = rollouts.PLACE | {
    "tails": int, "diverged": bool, "gain": int, "step": str, "strict": bool,
    "outcome": str, "outcome_without": str,
}  # fmt: skip


def rollout_tail(
    game: Aethermancer, corpus: Corpus, engine: str = "beam", parameters: Parameters = None
) -> pl.DataFrame:
    """A row for each fight, played with the tail and without. `gain` is 1 if the tail's ends better.

    Both are played in the exact world, so that no die can be the cause of a flip.
    """
    tailed = rollouts.player(game, engine, parameters)
    bare, rows = rollouts.player(game, engine, (parameters or {}) | {"tail_rounds": 0}), []
    for place, state in rollouts.positions(game, corpus):
        fight, without = (play_out(game, game, each, state) for each in (tailed, bare))
        paths = [[*(turn.state for turn in each.turns), each.final] for each in (fight, without)]
        result = rollouts.compare(game, fight.final, without.final)
        rows.append(
            place
            | {
                "tails": sum(turn.decision.counts.get("tails", 0) for turn in fight.turns),
                "diverged": paths[0] != paths[1],
                "gain": result.sign,
                "step": result.step,
                "strict": result.strict,
                "outcome": fight.outcome,
                "outcome_without": without.outcome,
            }
        )
    return pl.DataFrame(rows, schema=_COLUMNS)


def finding(frame: pl.DataFrame) -> Finding:
    flips, strict, flipped = frame.filter(FLIPPED), frame.filter("strict"), rate_of(frame, FLIPPED)
    better, wins = int((flips["gain"] > 0).sum()), int((strict["gain"] > 0).sum())
    totals = strict.group_by("combat", maintain_order=True).agg(pl.sum("gain"))["gain"].to_numpy()
    bound = flipped.at_most if flipped else None
    cleared = bool(frame["diverged"].any()) and bound is not None and bound <= TOLERANCE
    if not frame["diverged"].any():
        conclusion = "The tail changed no decision here, so it went untested."
    elif cleared:
        conclusion = (
            f"Flips are at most {bound:.1%} (one-sided 95%), within the tolerance of {TOLERANCE:.0%}."
        )
    else:
        conclusion = f"Flips in over {TOLERANCE:.0%} of fights are not ruled out."
    sentences = (
        f"The tail flips the outcome of {share_in_words(frame, FLIPPED, 'fights')}: {better} for the better "
        f"and {flips.height - better} for the worse.",
        conclusion,
        f"It changes the course of {share_in_words(frame, pl.col('diverged'), 'fights')}. Under STRICT it "
        f"wins {wins} and loses {strict.height - wins} (two-sided p by combat "
        f"{format_p(adjusted_p_values({'tail': totals})['tail'])}).",
        f"Of those it changes, it flips {share_in_words(frame.filter('diverged'), FLIPPED, 'fights')}.",
        f"Fights not won: {(frame['outcome'] != 'victory').sum()} with the tail, and "
        f"{(frame['outcome_without'] != 'victory').sum()} without.",
    )
    figures = figures_of("flipped", flipped) | figures_of("diverged", rate_of(frame, pl.col("diverged")))
    figures |= {"flips_better": better, "flips_worse": flips.height - better}
    return Finding("EXONERATE" if cleared else "MAP", sentences, figures)


def summary(frame: pl.DataFrame, settings: Values) -> str:
    if not frame["diverged"].any():
        return f"The rollout tail of `{settings['engine']}` changed no decision, so it went untested."
    cleared = ", too few to blame it" * (finding(frame).tag == "EXONERATE")
    return (
        f"The rollout tail of `{settings['engine']}` flips the outcome of "
        f"{plain_share(frame, FLIPPED, 'fights')}{cleared}."
    )


AUDIT = Audit(rollout_tail, "Rollout tail", finding, summary=summary, split="if-repeatable")
