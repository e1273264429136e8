"""Snapshots, manifests, distinctness and the generator."""
