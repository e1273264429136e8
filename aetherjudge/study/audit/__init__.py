"""Slices that run audits, and end with no verdict."""
