import os

import pytest

from aetherjudge.study.staging import amend, staged


def build(target, error=None, **files):
    with staged(target, target.parent) as folder:
        for name, text in files.items():
            (folder / name).write_text(text)
        if error:
            raise error


def contents(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*") if path.is_file()}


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


def test_what_the_user_adds_stays_through_every_run(tmp_path, capsys):
    target = tmp_path / "report"
    build(target, verdict="1")
    (target / "mine" / "empty").mkdir(parents=True)
    (target / "mine" / "plot.png").write_text("drawn")
    (target / "NOTES.md").write_text("my analysis")
    (target / "link").symlink_to("nowhere")
    for text in "23":
        build(target, verdict=text)
    assert contents(target) == {"verdict": "3", "NOTES.md": "my analysis"}
    assert contents(target / "mine") == {"plot.png": "drawn"}
    assert (target / "mine" / "empty").is_dir()
    assert os.readlink(target / "link") == "nowhere"
    assert not capsys.readouterr().err


def test_an_edit_of_our_file_is_set_aside_with_a_word(tmp_path, capsys):
    target = tmp_path / "report"
    build(target, notebook="ours", stale="ours")
    (target / "stale").write_text("edited")
    for text in ("first edit", "second edit"):
        (target / "notebook").write_text(text)
        build(target, notebook="ours")
    assert contents(target) == {"notebook": "ours", "stale": "edited"}
    assert contents(target / "edited") == {"notebook-1": "first edit", "notebook-2": "second edit"}
    assert "notebook-2" in capsys.readouterr().err


def test_a_banner_and_other_line_endings_are_no_edits(tmp_path):
    target = tmp_path / "report"
    build(target, page="a", verdict="a\n")
    amend(target / "page", "superseded")
    (target / "verdict").write_bytes(b"a\r\n")
    build(target, page="b", verdict="b")
    assert not (target / "edited").exists()


def test_a_folder_with_no_list_loses_nothing(tmp_path, capsys):
    (target := tmp_path / "report").mkdir()
    (target / "verdict").write_text("perhaps edited")
    (target / "NOTES.md").write_text("mine")
    build(target, verdict="new")
    assert contents(target) == {"verdict": "new", "NOTES.md": "mine"}
    assert contents(tmp_path / ".cache/replaced/report") == {"verdict-1": "perhaps edited"}
    assert "replaced" in capsys.readouterr().err
