"""Checking whether a corpus can tell engines apart."""
