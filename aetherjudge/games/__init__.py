"""What a game is, how one is played out, and the adapters."""
