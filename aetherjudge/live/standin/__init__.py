"""A stand-in for the game: it plays itself in the sampled world, and shows only what the mod would."""
