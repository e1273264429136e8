"""Errors, files, tables, settings and the parallel map."""
