"""Fitting engines to generated play. Nothing here sees a stored corpus, or reaches a verdict."""
