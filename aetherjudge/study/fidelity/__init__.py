"""A fidelity study: the cross-check of a capture, before and after a fix."""
