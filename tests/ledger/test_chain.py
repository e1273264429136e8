import subprocess
import sys

import pytest

from aetherjudge.io.errors import InputError
from aetherjudge.judge.ledger import chain
from aetherjudge.judge.ledger.chain import HEAD, LEDGER, read_entries, writing
from aetherjudge.judge.ledger.events import Resumed

WRITER = """
import pathlib, sys
from aetherjudge.judge.ledger.chain import writing
from aetherjudge.judge.ledger.events import Resumed
for _ in range(15):
    with writing(pathlib.Path(sys.argv[1])) as append:
        append([Resumed(slice=sys.argv[2])])
"""


def add(folder, *names):
    with writing(folder) as append:
        append([Resumed(slice=name) for name in names])


def names(folder):
    return [entry.event.slice for entry in read_entries(folder)]


def test_two_writers_lose_nothing(tmp_path):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, tmp_path, name]) for name in "ab"]
    assert [each.wait() for each in writers] == [0, 0]
    assert sorted(names(tmp_path)) == ["a"] * 15 + ["b"] * 15


@pytest.mark.parametrize("writes_done", [0, 1, 2])
def test_a_kill_between_any_two_writes_leaves_all_of_a_batch_or_none(tmp_path, monkeypatch, writes_done):
    real, done = chain.write_atomically, []

    def dying(path, data):
        if len(done) == writes_done:
            raise KeyboardInterrupt
        done.append(real(path, data))

    with monkeypatch.context() as patch:
        patch.setattr(chain, "write_atomically", dying)
        with pytest.raises(KeyboardInterrupt):
            add(tmp_path, "a", "b")
    add(tmp_path, "c")
    assert names(tmp_path) == (["a", "b", "c"] if writes_done == 2 else ["c"])


def test_a_torn_last_line_never_counted_and_is_set_aside(tmp_path):
    add(tmp_path, "a")
    with (tmp_path / LEDGER).open("a") as file:
        file.write('{"format":1,"numb')
    assert names(tmp_path) == ["a"]
    add(tmp_path, "b")
    assert names(tmp_path) == ["a", "b"]
    assert [path.read_text() for path in tmp_path.glob(".cache/torn-*")] == ['{"format":1,"numb']


def test_line_ends_and_a_byte_order_mark_do_not_count(tmp_path):
    add(tmp_path, "a", "b")
    for path in (tmp_path / LEDGER, tmp_path / HEAD):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    add(tmp_path, "c")
    assert names(tmp_path) == ["a", "b", "c"]


def test_nothing_is_appended_to_a_broken_chain(tmp_path):
    add(tmp_path, "a", "b")
    (tmp_path / HEAD).unlink()
    with pytest.raises(InputError, match=r"ledger\.head is missing; restore"):
        add(tmp_path, "c")
