"""`aetherjudge train value`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from aetherjudge.cli.options import OutOption, ReplaceOption, WorkersOption, check_out
from aetherjudge.cli.output import JsonOption, note, show
from aetherjudge.cli.workspace import workspace
from aetherjudge.io.errors import invalid


def value(
    out: OutOption = Path("value.json"),
    seed: Annotated[str | None, typer.Option(help="Any text, to deal the combats; `value`.")] = None,
    generations: Annotated[int | None, typer.Option(help="Turns of playing and fitting; 2.")] = None,
    combats: Annotated[int | None, typer.Option(help="Combats to deal in each generation; 4,000.")] = None,
    workers: WorkersOption = None,
    replace: ReplaceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train the value network on generated play. The defaults are the shipped network's recipe."""
    check_out(out, replace)

    from pydantic import ValidationError

    from aetherjudge.aethermancer.training.value import CACHE, ValueRecipe, train_value
    from aetherjudge.io.files import write_atomically
    from aetherjudge.io.parallel import available_cores

    given = {"seed": seed, "generations": generations, "combats": combats}
    try:
        recipe = ValueRecipe.model_validate({name: each for name, each in given.items() if each is not None})
    except ValidationError as error:
        raise invalid("train value", error) from error
    net = train_value(recipe, workers or available_cores(), workspace() / CACHE, note)
    write_atomically(out, json.dumps(net.model_dump(mode="json")) + "\n")
    show(
        {"out": str(out), "digest": net.digest, "recipe": net.recipe, "history": net.history},
        f"Wrote {out}, from synthetic play. Try it with:\n  aetherjudge bench --baseline beam --candidate "
        f"beam-value-v1 --candidate-set net={out} --corpus design --world sampled",
        as_json=as_json,
    )
