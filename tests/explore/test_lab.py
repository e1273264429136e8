"""The explorer's notebook in a real JupyterLab, started by `make lab`."""

import json
import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from toy_slices import CHECKOUT

pytestmark = pytest.mark.slow

PATIENCE_SECONDS = 100
ENGINE = """
import os, time

def stuck(game, state):
    while os.path.exists({gate!r}):
        time.sleep(0.1)
    return game.legal_moves(state)[0]
"""


def until(found):
    end = time.monotonic() + PATIENCE_SECONDS
    while not found():
        assert time.monotonic() < end
        time.sleep(0.2)


@pytest.fixture
def lab(browser, home, tmp_path):
    """The page of a server on a loopback port, which asks nothing of the internet."""
    if not shutil.which("make"):
        pytest.skip("needs make")
    shutil.copytree(CHECKOUT / "notebooks", home / "notebooks")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], secrets.token_hex()
    settings = {
        "ServerApp": {"ip": "127.0.0.1", "port": port, "port_retries": 0, "allow_root": True},
        "IdentityProvider": {"token": token},
        "LabApp": {
            "open_browser": False,
            "expose_app_in_browser": True,
            "news_url": None,
            "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
            "extension_manager": "readonly",
        },
    }
    (tmp_path / "jupyter_lab_config.json").write_text(json.dumps(settings))
    folders = dict.fromkeys(("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"), str(tmp_path))
    command = ["make", "-f", CHECKOUT / "Makefile", "-o", "venv", "lab", f"BIN={Path(sys.executable).parent}"]
    environment = (
        os.environ | folders | {"PATH": os.defpath + os.pathsep + str(Path(shutil.which("make")).parent)}
    )
    with subprocess.Popen(command, cwd=home, env=environment, start_new_session=True) as server:
        try:
            until(lambda: server.poll() is not None or any(tmp_path.glob("runtime/jpserver-*.json")))
            assert server.poll() is None, "make lab stopped"
            page = browser.new_page(viewport={"width": 1300, "height": 1800})
            page.set_default_timeout(PATIENCE_SECONDS * 1000)
            page.goto(f"http://127.0.0.1:{port}/lab/tree/notebooks/explore.ipynb?token={token}")
            yield page
            page.close()
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGTERM)


def test_the_explorer_works_in_the_lab(lab, home):
    def do(command):
        lab.evaluate("name => { window.jupyterapp.commands.execute(name) }", command)

    def shows(text):
        (found := lab.get_by_text(text).filter(visible=True).first).wait_for()
        return found.inner_text()

    shutil.copytree(home / "corpora/few", home / "corpora/design")
    manifest = home / "corpora/design/manifest.json"
    manifest.write_text(manifest.read_text().replace('"few"', '"design"'))
    (gate := home / "gate").touch()
    (home / "mine.py").write_text(ENGINE.format(gate=str(gate)))
    (home / "slices/2.toml").write_text((home / "slices/1.toml").read_text().replace("random", "mine:stuck"))

    shows(re.compile(r"\| Idle"))
    do("notebook:run-all-cells")
    lab.locator(".jp-OutputArea h4", has_text=re.compile("^If .*: victory")).wait_for(state="attached")
    assert lab.locator('[data-mime-type="application/vnd.jupyter.stderr"]', has_text="Traceback").count() == 0

    source = lab.get_by_label("Open", exact=True).and_(lab.locator("select"))
    source.select_option(label="Slice 2: default on few, sampled world")
    shows("0/2 [")  # The progress bar.
    do("notebook:interrupt-kernel")
    shows("was interrupted")
    gate.unlink()
    source.select_option(label="Slice 2: default on few, sampled world")
    shows(re.compile("mine:stuck against beam"))

    source.select_option(label="Corpus few: its combats")
    shows("As recorded: ")
    lab.get_by_label("Study", exact=True).select_option(index=1)
    lab.get_by_role("button", name="Last round where another plan wins").click()
    promised = re.search(r"gives (victory.*HP)", shows("is the last where"))[1]
    lab.locator(".widget-html h4", has_text=re.compile(f"^If .*: {promised}")).wait_for()

    lab.get_by_role("button", name="Save this position").click()
    command = shows(re.compile("^aetherjudge advise"))
    do("terminal:create-new")
    lab.locator(".xterm-screen").click()
    lab.keyboard.type(f"{command} > advice.txt; echo $? > {home}/code\n")
    until(lambda: (home / "code").exists() and (home / "code").read_text())
    assert (home / "code").read_text() == "0\n"
