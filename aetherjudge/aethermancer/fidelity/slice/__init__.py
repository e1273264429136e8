"""The report of a fidelity study."""
