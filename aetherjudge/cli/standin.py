"""`aetherjudge standin`."""

import contextlib
import json
import time
from pathlib import Path
from typing import Annotated

import typer

from aetherjudge.cli.options import ContentOption, RulesOption
from aetherjudge.cli.output import JsonOption, note
from aetherjudge.io.errors import invalid


def standin(
    port: Annotated[int, typer.Option(help="For the mod's HTTP routes; 0 picks a free one.")] = 8080,
    stream_port: Annotated[int, typer.Option(help="For the WebSocket; 0 picks a free one.")] = 8081,
    jsonl: Annotated[Path | None, typer.Option(metavar="FILE", help="Append the stream here too.")] = None,
    combats: Annotated[int, typer.Option(help="How many combats to play.")] = 50,
    seed: Annotated[str, typer.Option(help="Any text. The same seed plays the same combats.")] = "standin",
    pace: Annotated[
        float, typer.Option(metavar="SECONDS", help="For each move; 0 goes as fast as it is read.")
    ] = 2.0,
    stray: Annotated[float, typer.Option(help="The chance of a random move in place of the best.")] = 0.25,
    perks: Annotated[bool, typer.Option("--perks", help="Deal perks, which the mod hides.")] = False,
    exit_when_done: Annotated[bool, typer.Option("--exit", help="End after the last combat.")] = False,
    rules: RulesOption = "game",
    content: ContentOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve a stand-in for the game, played by the simulator, to try `live` without the game."""
    from pydantic import ValidationError

    from aetherjudge.aethermancer.game import Aethermancer
    from aetherjudge.aethermancer.live.standin.script import Script
    from aetherjudge.aethermancer.live.standin.server import StandIn

    try:
        script = Script(seed=seed, combats=combats, stray=stray, perks=perks)
    except ValidationError as error:
        raise invalid("standin", error) from error
    game = Aethermancer(rules, content)
    server = StandIn(
        game,
        script,
        port=port,
        stream_port=stream_port,
        pace=pace,
        jsonl=jsonl,
        exit_when_done=exit_when_done,
    )
    note("Starting a stand-in: these combats come from the simulator, not from the game.")
    # Ctrl-C is the usual way to end it.
    with server, contextlib.suppress(KeyboardInterrupt):
        places = {"url": server.url, "stream_url": server.stream_url, "jsonl": jsonl and str(jsonl)}
        text = f"Stand-in game at {server.url} (HTTP) and {server.stream_url} (WebSocket). Ctrl-C ends it."
        typer.echo(json.dumps({"provenance": "stand-in", **places}) if as_json else text)
        # Windows cannot interrupt a wait on an event.
        while not server.finished.is_set():
            time.sleep(0.05)
        server.raise_failure()
        note("The stand-in has played its last combat.")
        while not exit_when_done:
            time.sleep(0.5)
