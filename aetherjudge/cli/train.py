"""`aetherjudge train`."""

import typer

from aetherjudge.cli import train_value, train_weights

app = typer.Typer(help="Fit an engine to generated play. No stored corpus is opened.", no_args_is_help=True)
app.command()(train_value.value)
app.command()(train_weights.weights)
