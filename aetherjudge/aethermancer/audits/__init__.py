"""Diagnostics for Aethermancer. They point to weaknesses, and never affect a verdict."""
