"""Recordings: the raw frames of a game, and the corpus, capture and tables derived from them."""
