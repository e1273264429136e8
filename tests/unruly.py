"""An engine for the toy duel that misbehaves as a process."""

import contextlib
import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

LEAKED = []


class Unruly:
    def __init__(self, game, fault: str):
        self.fault = fault
        match fault:
            case "prints":
                print("loading weights...")
                os.write(1, b"and from compiled code\n")
            case "exits":
                os._exit(0)
            case "never_built":
                time.sleep(600)

    def decide(self, state):
        match self.fault:
            case "holds_the_interpreter":
                note(os.getpid())
                ctypes.PyDLL(None).sleep(600)
            case "waits_for_children":
                sleep = [sys.executable, "-c", "import time; time.sleep(600)"]
                children = [subprocess.Popen(sleep, start_new_session=apart) for apart in (False, True)]
                note(os.getpid(), *(each.pid for each in children))
                children[0].wait()
            case "waits_for_a_sign":
                note(os.getpid())
                while not Path("sign").exists():
                    time.sleep(0.01)
            case "needs_a_file":
                open(os.devnull).close()
            case "leaks":
                import resource

                resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
                with contextlib.suppress(OSError):
                    while True:
                        LEAKED.append(os.open(os.devnull, os.O_RDONLY))
        return "strike"


def note(*pids):
    with open("pids", "a") as file:
        print(*pids, file=file)
