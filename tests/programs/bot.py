"""A made-up program for the tests. Its option `fault` says how it misbehaves; `log` gets its pids."""

import json
import os
import subprocess
import sys
import time


def burn(seconds):
    until = time.process_time() + seconds
    while time.process_time() < until:
        pass


for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "start":
        options, answer = message["options"], {}
        fault, pids = options.get("fault"), [os.getpid()]
        if fault == "stays":
            pids.append(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"]).pid)
        if "log" in options:
            with open(options["log"], "a") as log:
                print(*pids, file=log)
        burn(options.get("start", 0))
    elif "observation" in message:
        answer = {"action": int(sum(message["observation"][2:]) > 0), "steps": 1}
    else:
        burn(options.get("think", 0))
        if fault in ("dies", "hangs", "chatters"):
            print("x" * 300_000, "out of cheese", file=sys.stderr, flush=True)
        if fault == "dies":
            sys.exit(3)
        if fault == "hangs":
            time.sleep(60)
        if fault == "prints":
            print("thinking...")
        answer = {"move": message["moves"][options.get("pick", 0)], "steps": 2, "counts": {"tokens": 5}}
        answer = {"cheats": {"move": "fly"}, "forgets": {"mvoe": "x"}}.get(fault, answer)
    print(json.dumps(answer), flush=True)
if fault == "stays":
    time.sleep(60)
