import os

import pytest

from aetherjudge.study.staging import staged


def build(target, error=None, **files):
    with staged(target) as folder:
        for name, text in files.items():
            (folder / name).write_text(text)
        if error:
            raise error


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_only_changed_files_get_a_new_date_and_stale_ones_go(tmp_path):
    target = tmp_path / "report"
    build(target, same="a", changed="b", stale="c")
    for path in target.iterdir():
        os.utime(path, (1000, 1000))
    build(target, same="a", changed="B")
    assert contents(target) == {"same": "a", "changed": "B"}
    assert (target / "same").stat().st_mtime == 1000 != (target / "changed").stat().st_mtime


def test_an_interruption_leaves_the_last_folder_and_no_litter(tmp_path):
    build(tmp_path / "report", verdict="good")
    with pytest.raises(KeyboardInterrupt):
        build(tmp_path / "report", KeyboardInterrupt, verdict="half")
    assert contents(tmp_path / "report") == {"verdict": "good"}
    assert [path.name for path in tmp_path.iterdir()] == ["report"]


def test_a_kill_between_the_two_renames_is_mended_by_the_next_run(tmp_path):
    build(tmp_path / "report", verdict="good")
    (tmp_path / "report").rename(tmp_path / ".report.old")
    with pytest.raises(RuntimeError):
        build(tmp_path / "report", RuntimeError)
    assert contents(tmp_path / "report") == {"verdict": "good"}
