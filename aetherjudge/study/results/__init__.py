"""Judging results that were made elsewhere, at once or in a slice."""
