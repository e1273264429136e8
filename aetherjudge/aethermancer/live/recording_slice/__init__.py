"""The `recording` kind of slice: test the recorder on the stand-in game, then await a real recording."""
