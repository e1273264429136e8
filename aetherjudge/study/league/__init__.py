"""A league as sentences, a table, a figure and a page."""
