"""Engines for any game: rerankers, a plain beam and MCTS."""
