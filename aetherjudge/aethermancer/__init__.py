"""All that knows the game Aethermancer. It comes in through the registry, as a user's game does."""
