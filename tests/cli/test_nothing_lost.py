"""Outputs replace nothing of the user's, and a full or read-only disk leaves nothing half made."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
import toy_slices

from aetherjudge.core.corpus.storage import find_corpus, write_corpus
from aetherjudge.io.errors import InputError

COMPARE = ("compare", "scores.csv", "--baseline", "old", "--candidate", "new")
DRAFT = ("slice", "run", "1", "--workers", 1, "--json")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, warm_workers, undrawn):
    monkeypatch.chdir(toy_slices.workspace(tmp_path))
    toy_slices.write_slice(tmp_path)
    Path("scores.csv").write_text("old,new\n" + "".join(f"{n},{n + n % 3}\n" for n in range(30)))


def everything():
    paths = (path for path in Path().rglob("*") if ".cache" not in path.parts and path.name != "reports")
    return {path: path.is_file() and path.read_bytes() for path in paths}


@pytest.mark.parametrize("option", ["--export", "--report"])
def test_an_output_replaces_only_its_own_kind(cli, option):
    Path("other").write_text("id,old,new\n")
    assert cli(*COMPARE, option, "other").code == 2
    assert Path("other").read_text() == "id,old,new\n"
    Path("empty").touch()
    assert [cli(*COMPARE, option, name).code for name in ("out", "out", "empty")] == [0, 0, 0]


def test_a_limited_draft_leaves_a_full_one(cli):
    usual = cli(*DRAFT, "--limit", 2).json["report"]
    assert cli(*DRAFT, "--draft").json["report"] == usual
    full = Path(usual).read_bytes()
    assert cli(*DRAFT, "--limit", 2).json["report"] == ".cache/drafts/limited/slice-1/report.html"
    assert Path(usual).read_bytes() == full


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
@pytest.mark.parametrize(
    "command",
    [
        (*COMPARE, "--export", "new/folder/out.csv"),
        (*DRAFT, "--limit", 1),
        DRAFT,
        ("slice", "new", "2", "--candidate", "random", "--saves", 0.05),
        ("corpus", "generate", "new", "--combats", 1, "--stages", "first"),
    ],
)
def test_a_bad_disk_is_one_error_and_changes_nothing(cli, monkeypatch, command, code):
    def fail(_):
        raise OSError(code, os.strerror(code))

    before = everything()
    monkeypatch.setattr(os, "fsync", fail)
    finished = cli(*command)
    assert (finished.code, finished.err.count("error: ")) == (2, 1)
    assert os.strerror(code) in finished.err
    assert everything() == before


def test_a_corpus_is_replaced_whole_or_not_at_all(monkeypatch):
    room = [None]

    def fill(_):
        if not room:
            raise OSError(errno.ENOSPC, "No space left on device")
        room.pop()

    before = everything()
    monkeypatch.setattr(os, "fsync", fill)
    with pytest.raises(InputError, match="No space"):
        write_corpus("corpora/design", find_corpus("design").snapshots[:2], provenance="live", replace=True)
    assert everything() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.slow
def test_a_disk_that_fills_during_a_bench_is_one_error():
    limited = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)); "
        "from aetherjudge.cli.main import main; main()"
    )
    engines = "--baseline toy_game:Greedy --candidate random --game toy_game:Duel --corpus design --workers 1"
    finished = subprocess.run(
        [sys.executable, "-B", "-c", limited, "bench", *engines.split()],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 2
    assert "trials cannot be stored" in finished.stderr
    assert "Traceback" not in finished.stderr
