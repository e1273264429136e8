"""Distilling the reranker: export candidates, label them, and train students."""
