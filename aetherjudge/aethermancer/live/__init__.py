"""A running game: its frames, advice on them, recordings, and a stand-in for it."""

DEFAULT_ADDRESS = "http://localhost:8080"
"""The mod's port is fixed, and it listens for this host name alone."""
