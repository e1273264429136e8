"""What every other package builds on: games, engines, corpora, the workspace and the registry."""
