"""Showing audits: their stored frames, figures and tables."""
