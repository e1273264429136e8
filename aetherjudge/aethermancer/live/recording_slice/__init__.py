"""A study that records the stand-in game end to end, and then waits for a recording of the real one."""
