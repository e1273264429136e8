"""Everything that knows the game Aethermancer, which is registered as a plug-in like any other game."""
