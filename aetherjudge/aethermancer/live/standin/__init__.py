"""A stand-in for the game: it plays itself in the sampled world, and shows only what the mod would."""

from aetherjudge.aethermancer.live.standin.script import Moment, Script, moments, stream_frames
from aetherjudge.aethermancer.live.standin.server import StandIn

__all__ = ["Moment", "Script", "StandIn", "moments", "stream_frames"]
