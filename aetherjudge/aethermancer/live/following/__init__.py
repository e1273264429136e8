"""Keep a simulator position in step with a running game, which shows only part of its state."""
