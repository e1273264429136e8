"""Paired results that were made elsewhere, turned into the bench's own frame of pairs."""
