"""The benchmark's report."""
