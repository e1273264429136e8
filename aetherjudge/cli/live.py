"""`aetherjudge live`, and its advice as text for a terminal."""

import json
import math
import signal
import textwrap
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aetherjudge.cli.options import ContentOption, RulesOption
from aetherjudge.cli.output import COLUMNS, JsonOption, bullets, note, paragraph
from aetherjudge.cli.workspace import workspace
from aetherjudge.io.errors import InputError

if TYPE_CHECKING:
    from aetherjudge.aethermancer.live.advisor import Advisor, LiveAdvice
    from aetherjudge.aethermancer.live.explanation import ExplainedPlan
    from aetherjudge.aethermancer.live.frames import Frame
    from aetherjudge.aethermancer.live.recording.folder import RecordingSummary

_DEFAULT_ADDRESS = "http://localhost:8080"
"""The mod's port is fixed, and it listens for this host name alone."""


def live(
    source: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS",
            envvar="AETHERJUDGE_SOURCE",
            help="The mod's http:// address, a ws:// stream, a JSONL file, or - for standard input.",
        ),
    ] = _DEFAULT_ADDRESS,
    record: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Record into DIR/ID; in a workspace, give `corpora`.")
    ] = None,
    record_id: Annotated[
        str | None, typer.Option(metavar="ID", help="The recording's id. Give it again to add to it.")
    ] = None,
    held_out: Annotated[bool, typer.Option("--held-out", help="Keep the recording for replays.")] = False,
    engine: Annotated[
        str | None, typer.Option(metavar="KEY", help="By default, the advisor's production engine.")
    ] = None,
    plans: Annotated[int, typer.Option(min=1, max=32, metavar="N", help="The most plans to show.")] = 3,
    deadline_ms: Annotated[
        int, typer.Option(min=1, max=600_000, help="After this long, show the best plan so far.")
    ] = 500,
    advice: Annotated[bool, typer.Option(help="With --no-advice, only record.")] = True,
    follow: Annotated[
        bool, typer.Option(help="With --no-follow, stop at a file's end or when the connection is lost.")
    ] = True,
    interval: Annotated[float, typer.Option(min=0, max=60, help="Seconds between polls.")] = 0.2,
    rules: RulesOption = "game",
    content: ContentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Follow a running game, show the best plan at each move, and perhaps record it. Ctrl-C ends it."""
    if (record is None) != (record_id is None):
        raise InputError("--record and --record-id go together, as in: --record corpora --record-id my-run")
    if record is None and (held_out or not advice):
        raise InputError(f"{'--held-out' if held_out else '--no-advice'} needs --record DIR --record-id ID")

    from aetherjudge.aethermancer.live.recording.recorder import Recorder
    from aetherjudge.aethermancer.live.sources.address import open_source

    frames = open_source(source, note, interval=interval, follow=follow)
    advisor = _advisor(engine, plans, deadline_ms, rules, content) if advice else None
    session = _Session(advisor, as_json)
    recorder = None
    with ExitStack() as stack:
        if record and record_id is not None:
            recorder = stack.enter_context(
                Recorder(record, record_id, rules=rules, content=content, held_out=held_out, say=note)
            )
        note(f"Reading {source}. Ctrl-C ends it.")
        with suppress(KeyboardInterrupt), _ending_like_ctrl_c():
            for frame in frames:
                session.show(frame, recorder.append(frame) if recorder else None)
    session.close(recorder.summary if recorder else None)


def _advisor(engine: str | None, plans: int, deadline_ms: int, rules: str, content: Path | None) -> "Advisor":
    from aetherjudge.judge.ledger.ledger import read_ledger
    from aetherjudge.study.champions import advisor

    key, spec = advisor(workspace(), read_ledger(workspace()), engine)

    from aetherjudge.aethermancer.game import Aethermancer
    from aetherjudge.aethermancer.live.advisor import Advisor

    return Advisor(Aethermancer(rules, content), spec, plans, deadline_ms / 1000, key)


@contextmanager
def _ending_like_ctrl_c() -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C, so that the recording's manifest is still written."""
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


class _Session:
    """One session of `live`. It prints as frames come: with --json, one object a line."""

    def __init__(self, advisor: "Advisor | None", as_json: bool) -> None:
        self._advisor, self._as_json = advisor, as_json
        self._screen = Screen()
        self._milliseconds: list[float] = []

    def show(self, frame: "Frame", saved: int | None) -> None:
        if saved is not None:
            self._print({"saved": saved}, f"Saved frame {saved}.")
        try:
            advice = self._advisor.advise(frame) if self._advisor else None
        except InputError as error:
            note(f"No advice: {error}")
            return
        if advice:
            self._milliseconds += [advice.milliseconds] if advice.plans else []
            self._print({"advice": asdict(advice)}, self._screen.text(advice))

    def close(self, recording: "RecordingSummary | None") -> None:
        times = sorted(self._milliseconds)
        p95 = times[math.ceil(0.95 * len(times)) - 1] if times else None
        lines = [f"Advice given: {len(times)}."] if self._advisor else []
        lines += [f"95% of it took {p95:.0f} ms or less."] if times else []
        summary = {"advice_given": len(times), "p95_ms": p95, "recording": recording and asdict(recording)}
        self._print({"summary": summary}, f"\n{' '.join(lines)}\n{recording or ''}".rstrip())

    def _print(self, data: object, text: str) -> None:
        typer.echo(json.dumps(data, allow_nan=False) if self._as_json else text)


class Screen:
    """Formats advice to scroll, so that no message is lost. Each assumption is shown once a combat."""

    def __init__(self) -> None:
        self._shown: set[tuple[int, str]] = set()
        self._explained = False

    def text(self, advice: "LiveAdvice") -> str:
        from aetherjudge.aethermancer.live.forecast import CAVEAT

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
        runners_up = [_runner_up(number, plan) for number, plan in enumerate(advice.plans[1:], 2)]
        blocks += bullets("Runners-up:", runners_up)
        if not self._explained:
            self._explained = True
            blocks.append(paragraph(CAVEAT))
        return "\n\n".join(blocks)


def _move(text: str) -> str:
    actor, action, *target = text.split(":")
    return " on ".join([f"{actor}: {action}", *target])


def _best(advice: "LiveAdvice") -> str:
    best = advice.plans[0]
    title = f"BEST PLAN SO FAR ({advice.shortfall}; this is from" if advice.shortfall else "BEST PLAN (from"
    lines = [*filter(None, [advice.aim]), f"{title} {advice.engine}, in {advice.milliseconds:.0f} ms):"]
    lines += [f"  {number}. {words}" for number, words in enumerate(best.words, 1)]
    lines += ["Expected reply:", *(f"  {line}" for line in best.reply)] if best.reply else []
    then = f"{best.outcome}, with HP" if best.outcome else "HP"
    told = [f"Forecast cost: {best.cost}.", f"Then {then}: {best.after}.", best.why_it_leads]
    return "\n".join([*lines, *(_wrapped(line) for line in told if line)])


def _runner_up(number: int, plan: "ExplainedPlan") -> str:
    cost = f"Forecast cost: {plan.cost}{f'; then {plan.outcome}' if plan.outcome else ''}."
    return f"Plan {number}. {'; '.join(plan.words)}. {cost} {plan.why_it_leads or ''}".rstrip()


def _wrapped(text: str) -> str:
    return textwrap.fill(text, COLUMNS, subsequent_indent="  ")
