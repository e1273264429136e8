"""Asking git about a workspace, which need not be in a repository."""

import subprocess
from pathlib import Path


def ask_git(workspace: Path, *arguments: str) -> str:
    """Run git and return its output, or "" if there is no git, no repository or no answer."""
    try:
        done = subprocess.run(["git", *arguments], cwd=workspace, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.decode(errors="replace").strip()
