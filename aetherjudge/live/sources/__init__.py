"""Where frames come from: the mod over HTTP, or a hook's stream. Sources only read. Imports no kernel."""

from aetherjudge.live import DEFAULT_ADDRESS
from aetherjudge.live.sources.address import open_source

__all__ = ["DEFAULT_ADDRESS", "open_source"]
