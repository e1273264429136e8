"""Saved states of the AethermancerHarness mod: three dialects in, the newest out. Imports no kernel."""

from aetherjudge.aethermancer.mod.reader import SavedState, parse_state, read_state
from aetherjudge.aethermancer.mod.turns import Known
from aetherjudge.aethermancer.mod.writer import write_state

__all__ = ["Known", "SavedState", "parse_state", "read_state", "write_state"]
