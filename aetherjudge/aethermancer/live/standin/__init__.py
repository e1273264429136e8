"""An imitation of the running game, for tests and demos: the simulator plays itself behind the mod's API."""
