"""Train engines on generated play. Nothing here reads a stored corpus or gives a verdict."""
