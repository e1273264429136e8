"""Recordings: frames kept as they came, and the corpus, capture and tables that are rebuilt from them."""

from aetherjudge.live.recording.recorder import Recorder, reconcile
from aetherjudge.live.recording.summary import Summary

__all__ = ["Recorder", "Summary", "reconcile"]
