"""Bringing a workspace of an earlier release up to date."""
