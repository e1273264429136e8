"""Work with a running game: read its states, advise on them, record them, or imitate it for tests."""
