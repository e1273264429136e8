import shutil
import sys
from pathlib import Path

import pytest
import tomlkit


@pytest.fixture
def engine_file(tmp_path, monkeypatch):
    """Writes `bots/bot.toml` beside a copy of the made-up program, in a folder that is made current."""
    monkeypatch.chdir(tmp_path)
    Path("bots").mkdir()
    shutil.copy(Path(__file__).with_name("bot.py"), "bots")

    def write(command=(sys.executable, "-S", "bot.py"), **parameters):
        path = Path("bots/bot.toml")
        path.write_text(tomlkit.dumps({"command": command, "parameters": parameters}))
        return path

    return write
