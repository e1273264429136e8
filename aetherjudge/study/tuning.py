"""Settings that spare a slice seconds of waiting. They are global, so only a command may make them."""

import atexit
import gc
import sys


def tune_process() -> None:
    # jsonschema, which nbformat imports, would build this optional grammar. No notebook needs it.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # A full collection walks every library that was imported, and so does the last one, at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
