"""The `fidelity` kind of slice: a cross-check before and after a change of rules."""
