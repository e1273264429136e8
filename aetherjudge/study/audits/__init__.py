"""Audits of any game: running them, their findings, and what a report keeps of them."""
