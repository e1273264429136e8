"""Bring `.venv` up to date with the pinned versions. The Makefile runs this before every job."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
FINISHED = VENV / "install-finished.json"
UNFINISHED = VENV / "install-unfinished"
PINNED = ("--constraint", "constraints.txt")
NOT_PRECOMPILED = r"site-packages[/\\]((.*[/\\])?tests|pip|setuptools|mypyc?|statsmodels)[/\\]"
"""Nearly half of all that is installed, and no slice imports it."""
OLDEST, NEWEST = (3, 11), (3, 15)


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=False).returncode == 0


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def inputs_digest() -> str:
    # The path counts too: an editable install points at the folder that it was made in.
    parts = [os.fsencode(ROOT), *((ROOT / name).read_bytes() for name in ("pyproject.toml", PINNED[1]))]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def last_install() -> tuple[str, set[str]]:
    """The digest and the extras of the last install that finished."""
    try:
        record = json.loads(FINISHED.read_text())
        return record["inputs"], set(record["extras"])
    except (OSError, ValueError, KeyError):
        return "", set()


def install(extras: set[str]) -> None:
    say("Installing the pinned packages in .venv. This happens once, and again when they change.")
    # A package that was cut off half way can look installed, so such an environment is not repaired.
    if UNFINISHED.exists() or not PYTHON.exists():
        PYTHON.unlink(missing_ok=True)
        venv.create(VENV, clear=True, symlinks=os.name != "nt")
    UNFINISHED.touch()
    FINISHED.unlink(missing_ok=True)
    project = (*PINNED, "--editable", f".[{','.join(sorted(extras))}]")
    installed = install_with_uv(project) or install_with_pip(project)
    UNFINISHED.unlink()
    if not installed:
        sys.exit(
            "error: the install failed; mend the cause given above, and run make again. "
            "docs/install.md names the platforms that have no wheels"
        )
    precompile("-j0", "-x", NOT_PRECOMPILED, VENV / ("Lib" if os.name == "nt" else "lib"))
    if "spiel" in extras and not any(VENV.glob("**/site-packages/open_spiel")):
        say("OpenSpiel is left out: it has no wheel for this Python. Its games need Python 3.11 to 3.14.")
    FINISHED.write_text(json.dumps({"inputs": inputs_digest(), "extras": sorted(extras)}))


def precompile(*arguments: str | Path) -> None:
    """Write bytecode now. Where Python may not keep its own, each process would compile all it imports."""
    subprocess.run([PYTHON, "-m", "compileall", "-qq", *arguments], capture_output=True, check=False)


def install_with_uv(project: tuple[str, ...]) -> bool:
    job = ("pip", "install", "--quiet", "--python", str(PYTHON), *project)
    if (uv := shutil.which("uv")) and succeeds(uv, *job):
        return True
    return pip_install("--only-binary", ":all:", *PINNED, "uv") and succeeds(PYTHON, "-m", "uv", *job)


def install_with_pip(project: tuple[str, ...]) -> bool:
    say("uv could not install them. Trying pip, which takes a few minutes.")
    return pip_install(*project)


def pip_install(*arguments: str) -> bool:
    if subprocess.run([PYTHON, "-m", "ensurepip"], capture_output=True, check=False).returncode:
        sys.exit("error: this Python cannot set up pip; on Debian or Ubuntu, install python3-venv")
    return succeeds(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments)


def main() -> None:
    if not OLDEST <= sys.version_info[:2] <= NEWEST:
        ends = " to ".join(f"{major}.{minor}" for major, minor in (OLDEST, NEWEST))
        sys.exit(f"error: the pins have no wheels for Python {sys.version.split()[0]}; use Python {ends}")
    import tomllib  # An older Python lacks it, and should get the error above.

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all-extras", action="store_true", help="install every extra, not only dev")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    offered = set(project["optional-dependencies"])
    parser.add_argument("--extra", action="append", default=[], choices=sorted(offered), help="add this one")
    arguments = parser.parse_args()
    wanted = offered if arguments.all_extras else {"dev", *arguments.extra}
    with Path(__file__).open("rb") as lock:
        if sys.platform != "win32":
            import fcntl

            # A second make waits here; it would take a running install for an interrupted one.
            fcntl.flock(lock, fcntl.LOCK_EX)
        inputs, extras = last_install()
        if not (inputs == inputs_digest() and wanted <= extras and PYTHON.exists()):
            install(wanted | (extras & offered))
        precompile(ROOT / "aetherjudge")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Interrupted. The next make starts the install again.")
