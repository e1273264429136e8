"""Recordings: frames kept as they came, and the corpus, capture and tables that are rebuilt from them."""

from aetherjudge.aethermancer.live.recording.recorder import Recorder, reconcile
from aetherjudge.aethermancer.live.recording.summary import Summary

__all__ = ["Recorder", "Summary", "reconcile"]
