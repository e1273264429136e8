import json
import shutil
from dataclasses import replace

import pytest
import toy_game

from aetherjudge.core.corpus.distinct import overlap
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import corpus_folder, read_corpus, write_corpus
from aetherjudge.io.errors import InputError


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "corpora/toy"
    write_corpus(path, toy_game.snapshots(3), provenance="synthetic", game=toy_game.GAME.name)
    return path


def corpus_of(snapshots):
    return Corpus.of("made", snapshots, provenance="synthetic")


def test_what_is_written_is_read(tmp_path):
    snapshots = [replace(each, tags={"species": ("Ooze", "Jötunn\u2028")}) for each in toy_game.snapshots(3)]
    written = write_corpus(tmp_path / "a", snapshots, provenance="live", held_out=True, recipe={"seed": 1})
    assert read_corpus(tmp_path / "a") == written
    assert dict(written.manifest.counts) == {"snapshots": 6, "combats": 3}


def test_a_corpus_is_replaced_only_on_request(folder):
    with pytest.raises(InputError, match="already holds a corpus"):
        write_corpus(folder, toy_game.snapshots(1), provenance="synthetic")
    assert len(read_corpus(folder).snapshots) == 6
    write_corpus(folder, toy_game.snapshots(1), provenance="synthetic", replace=True)
    assert len(read_corpus(folder).snapshots) == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_way_a_file_is_saved_does_not_count(folder, encoding):
    before, path = read_corpus(folder), folder / "snapshots.jsonl"
    lines = [json.dumps(json.loads(line), sort_keys=True) for line in path.read_text().splitlines()]
    path.write_bytes("\r\n\r\n".join(lines).encode(encoding))
    assert read_corpus(folder) == before


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("snapshots.jsonl", lambda text: text.replace('"hero":', '"hero":1', 1), "content_hash"),
        ("snapshots.jsonl", lambda text: text.replace('"combat":"c0"', '"combat":"c1"', 1), "content_hash"),
        ("snapshots.jsonl", lambda text: text.split("\n", 1)[1], "holds 5 snapshots .* the data changed"),
        ("snapshots.jsonl", lambda text: text[:-20], "line 6: is not valid JSON"),
        ("snapshots.jsonl", lambda text: text * 2, "line 7: repeats the id 'c0-r1' of line 1"),
        ("snapshots.jsonl", lambda text: text.replace('"c1"', '" "'), "line 3: combat: is blank"),
        ("snapshots.jsonl", lambda text: text.replace('"arena":0', '"arena":NaN'), "line 1: .*NaN"),
        ("snapshots.jsonl", lambda text: text.replace('"arena":0', '"arena":1e999'), "line 1: .*1e999"),
        ("snapshots.jsonl", lambda text: "[" * 100_000, "nested too deeply"),
        ("snapshots.jsonl", lambda text: "", "holds no snapshot"),
        ("manifest.json", lambda text: text.replace('version": 1', 'version": 2'), "upgrade"),
        ("manifest.json", lambda text: text.replace("synthetic", "real"), "provenance"),
        ("manifest.json", lambda text: text.replace("held_out", "hold_out"), "hold_out: no such setting"),
        ("manifest.json", lambda text: "[]", "not a JSON object"),
    ],
)
def test_damage_is_named(folder, file, damage, message):
    (folder / file).write_text(damage((folder / file).read_text()))
    with pytest.raises(InputError, match=f"{file}.*{message}"):
        read_corpus(folder)


@pytest.mark.parametrize("name", ["", "..", "../up", "a/b", "a b"])
def test_an_id_cannot_leave_the_corpora_folder(name):
    with pytest.raises(InputError, match="corpus id"):
        corpus_folder(name)


def test_overlap_goes_by_content():
    game, rounds = toy_game.Duel(), toy_game.snapshots(3)
    renamed = replace(rounds[2], id="x", combat="y", tags={})
    copy = overlap(corpus_of(rounds), corpus_of([renamed]), game)
    assert (copy.snapshots, copy.combats) == ((("c1-r1", "x"),), (("c1", "y"),))

    other_round = overlap(corpus_of(rounds[1::2]), corpus_of([renamed]), game)
    assert (other_round.snapshots, other_round.combats, other_round.distinct) == ((), (("c1", "y"),), False)

    namesakes = [replace(each, state=each.state | {"arena": 9}) for each in rounds]
    assert overlap(corpus_of(rounds), corpus_of(namesakes), game).distinct


def test_distinct_exits_1_for_a_copied_folder(cli, folder):
    shutil.copytree(folder, folder.with_name("copy"))
    write_corpus(folder.with_name("new"), toy_game.snapshots(first_arena=3), provenance="synthetic")
    game = ("--game", toy_game.GAME.name)
    copied = cli("corpus", "distinct", "toy", "copy", *game)
    assert copied.code == 1
    assert "toy and copy are NOT distinct. Shared games: 3" in copied.out
    assert cli("corpus", "distinct", "toy", "corpora/new", *game, "--json").json["distinct"]


def test_a_manifest_cannot_have_a_module_imported(cli, folder):
    finished = cli("corpus", "distinct", "toy", "toy")
    assert finished.code == 2
    assert "--game" in finished.err


def test_the_listing_shows_sound_corpora_beside_damaged_ones(cli, folder):
    assert [each["id"] for each in cli("corpus", "list", "--json").json["corpora"]] == ["toy"]
    (shutil.copytree(folder, folder.with_name("cut")) / "manifest.json").unlink()
    finished = cli("corpus", "list")
    assert [line.split()[:2] for line in finished.out.splitlines()[1:]] == [
        ["toy", "synthetic"],
        ["cut", "DAMAGED"],
    ]
    assert finished.code == 2
    assert "manifest.json: cannot be read" in finished.err
