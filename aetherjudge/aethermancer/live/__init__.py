"""Work with a running game: read its states, advise on them, record them, or imitate it for tests."""

DEFAULT_ADDRESS = "http://localhost:8080"
"""The mod's port is fixed, and it listens for this host name alone."""
