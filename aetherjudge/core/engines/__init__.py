"""Naming, building and fingerprinting an engine."""
