"""Folders, ids of several columns, the options that choose rows, and PGN. All results are made up."""

import json

import polars as pl
import pytest

from aetherjudge import InputError, compare
from aetherjudge.core.workspace import init_workspace

ACC = {"baseline": "acc", "candidate": "acc"}
NAMES = {"baseline": "old", "candidate": "new"}
SUBJECTS = ("art", "law", "maths", "music", "physics", "sport")


def figures(result):
    summary = result.summary
    return summary.clusters.count, *tuple(summary.raw.model_dump().values())[:3]


@pytest.fixture
def folders(tmp_path):
    """As lm-evaluation-harness lays them out. The candidate wins item 0 under the strict filter."""
    for system, day in (("old", 1), ("new", 2)):
        folder, stamp = tmp_path / system / f"org__{system}", f"2025-01-0{day}T10-20-30.123456"
        folder.mkdir(parents=True)
        (folder / f"results_{stamp}.json").write_text('{"results": {"art": {"acc,none": 0.5}}}')
        (folder / ".hidden.jsonl").write_text("not results")
        for subject in SUBJECTS:
            rows = (
                {"doc_id": n, "part": n, "filter": kind, "acc": (system, n, kind) == ("new", 0, "strict")}
                for n in range(2)
                for kind in ("strict", "loose")
            )
            (folder / f"{subject}_{stamp}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "old", tmp_path / "new"


def test_a_folders_files_are_clusters_unless_one_is_named(folders):
    options = {"id": "doc_id", "where": {"Filter": "Strict"}, **ACC}
    result = compare(*folders, **options)
    assert figures(result) == (6, 6, 0, 6)
    assert tuple(result.clusters["cluster"]) == SUBJECTS
    assert [each.count("results_2025") for each in result.record.warnings] == [1, 1]
    assert figures(compare(*folders, **options, cluster="part")) == (2, 6, 0, 6)
    assert figures(compare(*folders, **options, independent=True)) == (12, 6, 0, 6)
    assert figures(compare(*folders, **options | {"id": None}, by_order=True)) == (6, 6, 0, 6)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("art.jsonl", '{"doc_id": 0, "acc": 1}', "are two runs of 'art'"),
        ("zoo.jsonl", '{"doc_id": 0, "f1": 1}', "zoo.jsonl: unknown column 'acc'"),
        ("zoo.csv", "doc_id,acc\n\n0,", "line 3 of zoo.csv: `acc` is blank"),
        ("zoo.csv", "doc_id;acc\n0;1", "are in different formats"),
    ],
)
def test_a_fault_in_a_folder_names_its_file(folders, name, text, message):
    for path in folders[0].rglob("*_*.jsonl"):
        path.write_text('{"doc_id": 0, "acc": 1}')
    (folders[0] / "org__old" / name).write_text(text)
    with pytest.raises(InputError, match=message):
        compare(*folders, id="doc_id", **ACC)


def test_a_replay_cannot_repeat_a_folders_items_unnoticed(tmp_path):
    for folder in ("first", "again"):
        (tmp_path / folder).mkdir()
        for n in range(8):
            (tmp_path / folder / f"{folder}-{n}.csv").write_text(f"id,old,new\na{n},0,1\nb{n},0,1")
    result = compare(tmp_path / "first", replay=tmp_path / "again", id="id", **NAMES)
    assert result.verdict == "INCONCLUSIVE"
    assert "The replay shares id 'a0'" in result.record.warnings[0]
    with pytest.raises(InputError, match="give both in the same way"):
        compare(tmp_path / "first", replay=tmp_path / "first/first-0.csv", id="id", **NAMES)


def test_a_folder_may_hold_a_file_for_each_system(tmp_path):
    for system, score in (("old", 0), ("new", 1)):
        (tmp_path / f"{system}.csv").write_text(f"id,acc\na,{score}\nb,{score}")
    assert figures(compare(tmp_path, system="(file)", score="acc", id="id", **NAMES)) == (2, 2, 0, 0)


def test_a_slice_takes_folders_and_the_options(folders, cli, tmp_path, monkeypatch, undrawn):
    init_workspace(workspace := tmp_path / "workspace")
    monkeypatch.chdir(workspace)
    (workspace / "slices/quiz.toml").write_text(
        'kind = "results"\ntitle = "Quiz"\nquestion = "Better?"\nnotebooks = []\n'
        'baseline = "acc"\ncandidate = "acc"\nkey = "new"\nbaseline_key = "old"\n'
        '[tables]\ndesign = ["../old", "../new"]\n[criteria]\nalpha = 0.05\n'
        '[scoring]\nid = ["doc_id", "part"]\nshared_only = true\nwhere = { filter = "strict", part = 0 }\n'
    )
    ended = cli("slice", "run", "quiz")
    assert "SERIOUS_SIGNAL" in ended.out, ended.err
    assert "6–0–0" in ended.out
    changed = next(folders[1].rglob("art*"))
    changed.write_text(changed.read_text().replace("true", "false"))
    ended = cli("verify")
    assert "changed after slice quiz registered it" in ended.out + ended.err


def test_an_id_of_several_columns_keeps_items_apart_in_any_order():
    frame = pl.DataFrame({"a": ["x / y", "x"], "b": ["z", "y / z"], "old": 0, "new": 1})
    one, other = (compare(frame, id=ids, **NAMES) for ids in (["a", "b"], ["b", "a"]))
    assert figures(one) == (2, 2, 0, 0)
    assert one.summary.trials_digest == other.summary.trials_digest


def test_a_part_of_an_id_is_tried_as_a_cluster():
    rows = [(task, seed, 0, 1 if task < 4 else -1) for task in range(6) for seed in range(20)]
    frame = pl.DataFrame(rows, ["task", "seed", "old", "new"], orient="row")
    result = compare(frame, id=["task", "seed"], **NAMES)
    assert result.verdict == "INCONCLUSIVE"
    assert "--cluster task" in " ".join(result.judgement.reasons)


def test_shared_only_counts_what_it_leaves_out_and_keeps_failed_runs():
    old = pl.DataFrame({"id": [1, 2, 3, 4], "acc": [0, 1, 1, 1], "error": ""})
    new = pl.DataFrame({"id": [5, 3, 2, 1], "acc": [1, None, None, 1], "error": ["", "", "crash", ""]})
    result = compare(old, new, id="id", failed="error", shared_only=True, **ACC)
    assert (figures(result), result.summary.left_out) == ((2, 1, 1, 0), 3)
    assert "leaves out 3" in result.finding
    with pytest.raises(InputError, match="no item has a result from both"):
        compare(old[3:], new[:1], id="id", shared_only=True, **ACC)


def test_rows_paired_by_order_must_be_as_many_and_the_same_items():
    old, new = pl.DataFrame({"acc": [0, 2, 0]}), pl.DataFrame({"acc": [1, 1]})
    with pytest.raises(InputError, match=r"no row for position '3'.*--shared-only"):
        compare(old, new, by_order=True, **ACC)
    assert figures(compare(old, new, by_order=True, shared_only=True, **ACC)) == (2, 1, 1, 0)
    with pytest.raises(InputError, match="shown to hold other items"):
        compare(new, new, replay=[new, new], by_order=True, **ACC)
    asked = new.with_columns(question=pl.Series(["a", "b"]))
    with pytest.raises(InputError, match="--id question"):
        compare(asked, asked.reverse(), by_order=True, **ACC)


def test_where_names_the_values_that_there_are():
    frame = pl.DataFrame({"version": ["4.1", "4.10"], "old": [0, 1], "new": [1, 0]})
    assert figures(compare(frame, where={"version": "4.10"}, **NAMES)) == (1, 0, 1, 0)
    with pytest.raises(InputError, match=r"choose from: 4\.1, 4\.10"):
        compare(frame, where={"version": 5}, **NAMES)


@pytest.mark.parametrize(
    ("words", "mean"), [("Pass FAIL passed pass", 0.75), ("C I P N", 0.375), ("correct Incorrect", 0.5)]
)
def test_grades_are_scores(words, mean):
    assert compare(pl.DataFrame({"old": 0, "new": words.split()}), **NAMES).summary.candidate_mean == mean


@pytest.mark.parametrize("words", ["P F", "A B C", "PASS ERROR", "0.5 FAIL"])
def test_other_words_are_not_taken_for_grades(words):
    with pytest.raises(InputError, match="is not a number"):
        compare(pl.DataFrame({"old": 0, "new": words.split()}), **NAMES)


def game(white, black, result, moves="1. e4 e5", **tags):
    tags = {"Event": 'A \\"quoted\\" name', "White": white, "Black": black, "Result": result, **tags}
    return "".join(f'[{name} "{value}"]\n' for name, value in tags.items()) + f"\n{moves} {result}\n\n"


@pytest.fixture
def match(tmp_path):
    def match(*games, encoding="utf-8", **options):
        (tmp_path / "m").write_bytes("".join(games).replace("\n", "\r\n").encode(encoding))
        return compare(tmp_path / "m", **NAMES | options)

    return match


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"Opening": "Réti"}, {"Opening": "Pirc"}),
        ({"FEN": "8/8 w", "Opening": "?"}, {"FEN": "8/8 b"}),
        ({"moves": "1.e4 {a\n[%clk 0:01] b} (1. d4 d5) 1... e5 $1"}, {"moves": "1. e4 c5"}),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_pgn_is_a_match_clustered_by_opening(match, one, other, encoding):
    result = match(
        game("new", "old", "1-0", **one),
        game("new", "old", "1/2-1/2", **other),
        game("third", "old", "*", **one),
        game("old", "new", "1/2-1/2", **other),
        game("old", "new", "0-1", **one, Termination="time forfeit"),
        encoding=encoding,
    )
    found = result.to_dict()["match"]
    assert (figures(result), found["pentanomial"]) == ((2, 2, 0, 2), [0, 0, 1, 0, 1])
    assert found["elo"] == pytest.approx(190.85, abs=0.01)
    assert found["forfeits"] == {"baseline": {"time forfeit": 1}, "candidate": {}}
    assert "+191 Elo" in result.finding


def test_an_unfinished_game_or_an_unknown_player_is_refused(match):
    games = game("new", "old", "1-0"), game("old", "new", "*")
    with pytest.raises(InputError, match=r"line 8: `Result` is not that of a finished game.*--shared-only"):
        match(*games)
    assert match(*games, shared_only=True).summary.left_out == 1
    with pytest.raises(InputError, match="unknown player 'newer'; choose from: new, old"):
        match(*games, candidate="newer")
