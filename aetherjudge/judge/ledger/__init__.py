"""The append-only record of slices, and the standing of engines that is read from it."""
