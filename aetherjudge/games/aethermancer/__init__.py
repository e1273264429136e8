"""Aethermancer as a Game, and the mod's state format."""
