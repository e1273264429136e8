"""Live advice as text for a terminal."""

import textwrap
from typing import TYPE_CHECKING

from aetherjudge.cli.output import COLUMNS, bullets

if TYPE_CHECKING:
    from aetherjudge.aethermancer.live.advisor import LiveAdvice
    from aetherjudge.aethermancer.live.explanation import ExplainedPlan


class Screen:
    """Formats advice to scroll, so that no message is lost. Each assumption is shown once a combat."""

    def __init__(self) -> None:
        self._shown: set[tuple[int, str]] = set()

    def text(self, advice: "LiveAdvice") -> str:
        label = "" if advice.provenance == "live" else f" ({advice.provenance}: not the real game)"
        lines = ["", f"== Combat {advice.combat}, round {advice.round}{label} ".ljust(COLUMNS, "=")]
        if advice.played is None:
            lines.append("Your last move could not be told from the board.")
        elif advice.played:
            lines.append(_wrapped(f"You played {'; '.join(map(_move, advice.played))}."))
        if advice.outcome:
            return "\n".join([*lines, f"The combat has ended in {advice.outcome}."])
        news = [line for line in advice.assumed if (advice.combat, line) not in self._shown]
        self._shown |= {(advice.combat, line) for line in news}
        blocks = [
            "\n".join([*lines, *bullets("Assumed:", news), *bullets("Not modelled:", advice.unmodelled)]),
            advice.board,
            "\n".join(
                [
                    f"Still to move: {', '.join(advice.to_move)}.",
                    *bullets("UNSURE who has acted:", advice.doubts),
                ]
            ),
            _best(advice),
        ]
        runners_up = [_runner_up(plan, advice.plans[0]) for plan in advice.plans[1:]]
        return "\n\n".join(blocks + bullets("Runners-up:", runners_up))


def _move(text: str) -> str:
    actor, action, *target = text.split(":")
    return " on ".join([f"{actor}: {action}", *target])


def _best(advice: "LiveAdvice") -> str:
    best = advice.plans[0]
    title = f"BEST PLAN SO FAR ({advice.shortfall}; this is from" if advice.shortfall else "BEST PLAN (from"
    lines = [f"{title} {advice.engine}, in {advice.milliseconds:.0f} ms):"]
    lines += [f"  {number}. {words}" for number, words in enumerate(best.words, 1)]
    lines += ["Expected reply:", *(f"  {line}" for line in best.reply)] if best.reply else []
    return "\n".join(
        [*lines, _wrapped(f"Then{f' {best.outcome}, with' if best.outcome else ''} HP: {best.after}.")]
    )


def _runner_up(plan: "ExplainedPlan", best: "ExplainedPlan") -> str:
    scored = plan.score is not None and best.score is not None and plan.score <= best.score
    gap = f" by {(best.score or 0) - (plan.score or 0):.1f} points" if scored else ""
    return f"{'; '.join(plan.words)}. Loses{gap}: {plan.why_it_loses}."


def _wrapped(text: str) -> str:
    return textwrap.fill(text, COLUMNS, subsequent_indent="  ")
