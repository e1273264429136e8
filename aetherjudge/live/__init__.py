"""Advice to a player on a state of the real game."""
