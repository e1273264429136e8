"""Diagnostics. Each says where to look, and none can reach a gate."""
