"""The production beam search."""
