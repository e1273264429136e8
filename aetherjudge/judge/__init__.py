"""Gates and the ladder of verdicts."""
