"""Parsing the tables' notation for effects and traits into programs that any combat can link."""
