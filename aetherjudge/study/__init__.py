"""Slice files, and running a slice's benches and notebooks."""
