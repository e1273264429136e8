"""Figures that someone else published for the same experiment. They are shown, and never judged."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

from aetherjudge.io.errors import unknown
from aetherjudge.judge.verdict import Verdict

FIGURES = {
    "snapshots": ("Snapshots", "{:.0f}"),
    "combats": ("Combats", "{:.0f}"),
    "raw_wins": ("RAW wins", "{:.0f}"),
    "raw_losses": ("RAW losses", "{:.0f}"),
    "raw_ties": ("RAW ties", "{:.0f}"),
    "raw_rate": ("RAW win rate", "{:.0%}"),
    "strict_wins": ("STRICT wins", "{:.0f}"),
    "strict_losses": ("STRICT losses", "{:.0f}"),
    "strict_rate": ("STRICT win rate", "{:.0%}"),
    "strict_share": ("Wins that STRICT keeps", "{:.0%}"),
    "fallback_wins": ("Wins on the final score alone", "{:.0f}"),
    "legitimate_tie_share": ("Fallback wins that are a legitimate_tie", "{:.0%}"),
    "comparator_gaps": ("Fallback wins that are a comparator_gap", "{:.0f}"),
    "p_value": ("Sign test on RAW, p", "{:.2g}"),
    "trigger_wins": ("Wins in the trigger subset", "{:.0f}"),
    "trigger_losses": ("Losses in the trigger subset", "{:.0f}"),
    "trigger_rate": ("Pairs in the trigger subset", "{:.1%}"),
    "baseline_defeats": ("The baseline's defeats", "{:.0f}"),
    "candidate_defeats": ("The candidate's defeats", "{:.0f}"),
    "defeats_delta": ("Defeats delta", "{:+.0f}"),
    "cost_ratio": ("Cost ratio", "{:.2f}×"),
}
"""Each figure's label and form, by its name in a slice file."""


class PublishedBench(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True, allow_inf_nan=False)
    __pydantic_extra__: dict[str, float]

    role: Literal["design", "independent"]
    cell: str | None = None
    """If None, the reference cell."""

    @model_validator(mode="after")
    def _figures_are_known(self) -> Self:
        for name in self.figures:
            if name not in FIGURES:
                raise ValueError(unknown("figure", name, FIGURES))
        return self

    @property
    def figures(self) -> dict[str, float]:
        return self.__pydantic_extra__


class Published(BaseModel, frozen=True, extra="forbid"):
    verdict: Verdict | None = None
    tags: tuple[str, ...] = ()
    note: str = ""
    benches: tuple[PublishedBench, ...] = ()
