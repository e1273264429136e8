"""The pages that teach by example are run, block by block, in a new workspace."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from aetherjudge.core.workspace import init_workspace

DOCS = Path(__file__).parents[2] / "docs"
EXTRAS = {
    "your-engine": None,
    "your-game+protocols": "pyspiel",
    "matches": "pyspiel",
    "episodes": "gymnasium",
    "your-results+compare": None,
    "extending": None,
    "cluster": "distributed",
}
"""The extra that each page needs. A reference page goes on from the page that teaches its subject."""
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def start_kernel(stack, folder, environment):
    manager = KernelManager(
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), transport="ipc", ip=str(folder / "kernel")
    )
    manager.start_kernel(cwd=folder, env=environment)
    stack.callback(manager.shutdown_kernel)
    client = manager.client()
    client.start_channels()
    stack.callback(client.stop_channels)
    client.wait_for_ready(120)
    return client


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="the pages are written for bash")
@pytest.mark.parametrize("page", EXTRAS)
@pytest.mark.slow
@pytest.mark.usefixtures("one_core")
def test_a_page_runs_as_written(page, tmp_path_factory):
    if EXTRAS[page]:
        pytest.importorskip(EXTRAS[page])
    folder = tmp_path_factory.mktemp("page")
    init_workspace(folder)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    manual = "".join((DOCS / f"{each}.md").read_text(encoding="utf-8") for each in page.split("+"))
    kernel, ran = None, 0
    with ExitStack() as stack:
        for language, text in BLOCK.findall(manual):
            first, _, rest = text.partition("\n")
            if first.startswith("# file: "):
                path = folder / first.removeprefix("# file: ").strip()
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(rest, encoding="utf-8")
            elif language == "sh":
                ended = subprocess.run(["bash", "-ec", text], cwd=folder, env=environment, timeout=600)
                assert ended.returncode == 0, text
                ran += 1
            elif language == "python":
                kernel = kernel or start_kernel(stack, folder, environment)
                reply = kernel.execute_interactive(text, timeout=600)["content"]
                assert reply["status"] == "ok", f"{text}\n{reply.get('evalue')}"
                ran += 1
    assert ran
