"""The registry, and the engines with their scoring."""
