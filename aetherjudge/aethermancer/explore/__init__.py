"""Exploring fights in a notebook. The logic is in plain functions; only `widgets` needs a kernel."""
