"""OpenSpiel's games as Games. It needs the extra `spiel`."""
