"""`aetherjudge train`."""

import json
from pathlib import Path
from statistics import fmean
from typing import Annotated, Literal

import typer

from aetherjudge.cli.options import (
    ContentOption,
    OutOption,
    ReplaceOption,
    RulesOption,
    WorkersOption,
    check_out,
)
from aetherjudge.cli.output import JsonOption, note, show
from aetherjudge.cli.workspace import workspace
from aetherjudge.io.errors import invalid

app = typer.Typer(help="Fit an engine to generated play. No stored corpus is opened.", no_args_is_help=True)


@app.command()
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


@app.command()
def weights(
    out: OutOption = Path("weights.json"),
    goal: Annotated[
        Literal["victory", "thrift"],
        typer.Option(help="To win hard fights, or to pay the least Corruption, deaths and charges."),
    ] = "victory",
    lookahead: Annotated[int | None, typer.Option(help="Of the narrow beam, in rounds; 3.")] = None,
    generations: Annotated[int | None, typer.Option(help="How many the search runs; 32.")] = None,
    population: Annotated[int | None, typer.Option(help="Variants in each generation; 80.")] = None,
    combats: Annotated[int | None, typer.Option(help="Played by each variant; 20.")] = None,
    width: Annotated[int | None, typer.Option(help="Of the narrow beam that plays them; 3.")] = None,
    seed: Annotated[str | None, typer.Option(help="Any text; `weights-1`.")] = None,
    workers: WorkersOption = None,
    rules: RulesOption = "game",
    content: ContentOption = None,
    replace: ReplaceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Search the score's weights on freshly dealt combats. The defaults are beam-tuned-v1's recipe."""
    from pydantic import ValidationError

    from aetherjudge.aethermancer.training.weights import TuningRecipe, search_weights
    from aetherjudge.io.files import write_atomically
    from aetherjudge.io.parallel import available_cores

    sizes = {"generations": generations, "population": population, "combats": combats}
    fields = {"goal": goal, "seed": seed, "lookahead": lookahead, "width": width, **sizes}
    given = {name: value for name, value in fields.items() if value is not None}
    try:
        recipe = TuningRecipe.model_validate(given)
    except ValidationError as error:
        raise invalid("train weights", error) from error
    check_out(out, replace)
    workers = available_cores() if workers is None else workers
    tuned = search_weights(recipe, rules, content, workers, progress=True)
    write_atomically(out, tuned.model_dump_json(indent=1) + "\n")
    key = "beam-thrifty-v1" if goal == "thrift" else "beam-tuned-v1"
    last = max(1, recipe.generations // 4)
    text = (
        f"Wrote {out}, after {tuned.variants:,} variants played synthetic combats.\n"
        f"Mean grade in the last {last} of {recipe.generations} generations: "
        f"{fmean(tuned.fitness[-last:]):.3f}, against {fmean(tuned.start_fitness[-last:]):.3f} for the "
        "starting weights.\n"
        f"That is of a narrow beam, and is no verdict. Bench {key} with this file as its `file`."
    )
    show(tuned.model_dump(mode="json"), text, as_json=as_json)
