"""The cross-check: replay recorded play in the simulator, and report where the two disagree (drifts)."""
