"""Where frames come from: the mod over HTTP, or a hook's stream. Sources only read. Imports no kernel."""

from aetherjudge.aethermancer.live.sources.address import open_source

__all__ = ["open_source"]
