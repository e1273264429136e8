"""The append-only record of slices, and the status of each engine that follows from it."""
