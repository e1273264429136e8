"""Paired trials, workers and the trial store."""
