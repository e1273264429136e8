"""Other libraries' games, as Games."""
