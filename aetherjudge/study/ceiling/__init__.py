"""A slice that reads earlier slices together, and plays nothing."""
