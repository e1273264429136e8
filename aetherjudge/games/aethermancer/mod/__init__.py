"""Saved states of the AethermancerHarness mod: three dialects in, the newest out. Imports no kernel."""

from aetherjudge.games.aethermancer.mod.reader import Known, SavedState, parse_state, read_state
from aetherjudge.games.aethermancer.mod.writer import write_state

__all__ = ["Known", "SavedState", "parse_state", "read_state", "write_state"]
