"""Record FRAMES into DIR in children that are killed at random. Prints what each reported, and what it left.

The children are forked, so that the imports are paid for once.
"""

import itertools
import json
import os
import random
import signal
import sys
import time
from pathlib import Path

from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.recording.recorder import Recorder

directory, source = map(Path, sys.argv[1:3])
frames = [Frame.model_validate_json(line) for line in source.read_text(encoding="utf-8").splitlines()]
path, draw = directory / "mine" / "frames.jsonl", random.Random(20)


def whole_lines():
    return path.read_bytes().count(b"\n") if path.exists() else 0


def sit(report):
    with Recorder(directory, "mine") as recorder:
        for frame in itertools.chain(frames[whole_lines() :], itertools.repeat(Frame(provenance="stand-in"))):
            os.write(report, b"%d\n" % recorder.append(frame))


kills = []
for _ in range(20):
    reading, report = os.pipe()
    if not (child := os.fork()):
        try:
            sit(report)
        finally:
            os._exit(1)
    os.close(report)
    with open(reading, "rb") as reports:
        reported = [reports.readline() for _ in range(draw.randint(1, 2))]
        time.sleep(draw.uniform(0, 0.002))
        os.kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        kills.append((status, int([*reported, *reports][-1]), whole_lines()))
print(json.dumps({"kills": kills, "loaded_a_kernel": "numba" in sys.modules}))
