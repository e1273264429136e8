"""Tables that do not mean what they seem to. All figures are made up."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from aetherjudge import compare
from aetherjudge.io.errors import InputError
from aetherjudge.io.tables.cells import plainly
from aetherjudge.study.compare.items import read_items
from aetherjudge.study.compare.other_columns import alike_within
from aetherjudge.study.compare.scoring import Scoring

SIDES = {"baseline": "old", "candidate": "new"}
FAILED = {"baseline_failed": "old_error", "candidate_failed": "new_error"}
TASKS = pd.DataFrame(
    {"old": [0.5, 0.6, 0.4, 0.7, 0.15, 0.9], "new": [0.6, 0.65, 0.5, 0.8, 0.3, 0.95]},
    index=["add", "sort", "parse", "plan", "walk", "talk"],
)


def read(*sources, **scoring):
    return read_items(sources, SIDES, Scoring(**scoring))


@pytest.fixture(params=["csv", "jsonl", "parquet", "polars", "pandas"])
def saved(request, tmp_path):
    def save(columns, name="t"):
        frame, path = pl.DataFrame(columns, strict=False), tmp_path / f"{name}.{request.param}"
        if request.param in ("polars", "pandas"):
            return frame if request.param == "polars" else frame.to_pandas()
        if request.param == "jsonl":
            path.write_text("\n".join(map(json.dumps, frame.to_dicts())))
        else:
            getattr(frame, f"write_{request.param}")(path)
        return path

    return save


@pytest.fixture(params=["wide", "long", "two"])
def shaped(request, saved):
    def read_shaped(columns, **scoring):
        frame = pl.DataFrame(columns)
        if request.param == "wide":
            return read(saved(frame), id="id", **scoring)
        if request.param == "two":
            return read(saved(frame.drop("new")), saved(frame.drop("old").reverse(), "u"), id="id", **scoring)
        labels = [name for name in frame.columns if name not in ("old", "new")]
        long = frame.unpivot(["old", "new"], index=labels)
        return read(saved(long), id="id", system="variable", score="value", **scoring)

    return read_shaped


def with_rows(**rows):
    added = pd.DataFrame(rows, index=["old", "new"]).T
    return pd.concat([TASKS, added]).rename_axis("id").reset_index()


def test_a_summary_row_is_doubted_in_every_format_and_shape(shaped):
    items = shaped(with_rows(All=TASKS.mean().round(3)))
    assert "'All' looks like a summary" in items.doubts[0]
    assert items.as_written.height == 7


@pytest.mark.parametrize(
    ("label", "figures"),
    [
        *((label, TASKS.mean().round(2)) for label in ("all", "Avg.", "**Mean**", "macro avg", "All tasks")),
        *((label, TASKS.sum()) for label in ("sum", "Total:", "Grand Total", "Summe")),
        ("Overall", (0.6, 0.7)),
        ("Std. dev.", TASKS.std().round(3)),
        ("median", TASKS.median()),
        ("max", TASKS.max()),
    ],
)
@pytest.mark.parametrize("place", [0, 3, 6])
def test_a_summary_is_found_wherever_it_stands(label, figures, place):
    order = [*range(place), 6, *range(place, 6)]
    (doubt,) = read(with_rows(**{label: tuple(figures)}).iloc[order]).doubts
    assert f"row {place + 1}: {label!r} looks like a summary" in doubt


def test_a_block_under_an_index_without_a_heading(tmp_path):
    frame = pd.concat([TASKS, TASKS.describe()])
    frame.to_csv(tmp_path / "t.csv")
    assert "rows 7, 8, 9 and 5 more: 'count'" in read(frame).doubts[0]
    assert "lines 8, 9, 10 and 5 more: 'count'" in read(tmp_path / "t.csv").doubts[0]


@pytest.mark.parametrize("order", [range(8), [0, 1, 2, 4, 5, 6, 3, 7], [0, 4, 1, 5, 2, 6, 7, 3]])
def test_subtotals(order):
    frame = pl.DataFrame(
        {
            "topic": list("aaaabbbb"),
            "task": ["x", "y", "z", "all"] * 2,
            "old": [1, 2, 6, 3, 20, 30, 70, 40],
            "new": [2, 4, 9, 5, 30, 40, 80, 50],
        }
    )
    assert "'all' looks like a summary" in read(frame[list(order)]).doubts[0]


def test_a_weighted_margin_and_a_row_without_a_label():
    assert "'All'" in read(with_rows(All=(0.6, 0.68))).doubts[0]
    assert "row 7: the last row" in read(with_rows(**{"": TASKS.mean().round(3)})).doubts[0]


def test_a_summary_is_named_before_the_blank_that_it_causes():
    frame = with_rows(All=TASKS.mean()).assign(topic=[*"aabbcc", None])
    with pytest.raises(InputError, match=r"^the frame: row 7: 'All' looks like a summary"):
        compare(frame, **SIDES, cluster="topic")


@pytest.mark.parametrize("name", ["all", "sum", "max", "mean", "count", "sum_of_squares"])
def test_an_item_may_have_the_name_of_a_summary(tmp_path, name):
    with_rows(**{name: (0.3, 0.45)}).to_csv(tmp_path / "t.csv", index=False)
    assert not read(tmp_path / "t.csv", id="id").doubts
    ones = {"id": [*"abcde", name], "old": [0, 1, 1, 0, 1, 1], "new": [1, 1, 1, 0, 1, 1]}
    assert not read(pl.DataFrame(ones), id="id").doubts


def test_a_group_may_be_called_average():
    assert not read(pl.DataFrame({"level": ["easy", "hard", "average"] * 3, "old": 0, "new": 1})).doubts
    luck = np.random.default_rng(0)
    for _ in range(20):
        scores = {name: luck.integers(0, 100, 30) for name in ("old", "new")}
        assert not read(pl.DataFrame({"difficulty": ["Easy", "Hard", "Average"] * 10, **scores})).doubts


def test_a_rounded_mean_is_found_among_many_equal_scores():
    scores = np.random.default_rng(0).random((1000, 2)).round(2)
    frame = pl.DataFrame(np.vstack([scores, scores.mean(axis=0).round(2)]), ["old", "new"])
    assert "row 1001" in read(frame.with_columns(task=pl.Series([*map(str, range(1000)), "mean"]))).doubts[0]


def test_columns_of_any_type_may_stand_by():
    days = pd.date_range("2020-01-01", periods=6)
    odd = {
        "day": days,
        "month": days.to_period("M"),
        "took": days - days[0],
        "raw": b"\xff",
        "list": [[1]] * 6,
    }
    assert read(TASKS.assign(**odd, bin=pd.cut(TASKS["old"], 2))).rows.height == 6


@pytest.mark.parametrize("label", ["id", "cluster"])
def test_nan_names_nothing(saved, label):
    table = saved({"x": [1.5, 2.5, float("nan")], "old": [0, 1, 0], "new": [1, 1, 0]})
    with pytest.raises(InputError, match=r"`x` is (blank|NaN).*fill in its true value"):
        compare(table, **SIDES, **{label: "x"})


def test_nan_is_kept_as_written_and_na_is_a_name(tmp_path):
    (tmp_path / "t.jsonl").write_text('{"x": "NA", "old": 0, "new": 1}\n{"x": NaN, "old": 0, "new": 1}')
    items = read(tmp_path / "t.jsonl", cluster="x")
    assert items.as_written["cluster"].to_list() == ["NA", "NaN"]
    assert [doubt.split(": ")[1] for doubt in items.doubts] == ["line 2"]


def test_spellings_of_a_cluster_are_merged(shaped):
    topics = ["Set theory", "set  theory.", "\uff33etTheory", "set theory", "set theory", "Law"]
    items = shaped({"id": list("abcdef"), "topic": topics, "old": 0, "new": 1}, cluster="topic")
    assert items.rows["cluster"].to_list() == ["set theory"] * 5 + ["Law"]
    assert items.as_written["cluster"].to_list() == topics
    assert "'Set theory' as 'set theory'" in items.notes[0]


def test_names_that_differ_in_more_than_spelling_stay_apart():
    names = [
        "C",
        "C++",
        "C#",
        "4.1",
        "4.10",
        "41",
        "1 12",
        "11 2",
        "-1",
        "1",
        "?",
        "!",
        "A-",
        "A",
        ".NET",
        "net",
    ]
    assert pl.select(plainly(pl.lit(pl.Series(names)))).n_unique() == len(names)


def test_two_files_may_spell_a_cluster_differently():
    theirs = pl.DataFrame({"id": [1, 2], "topic": ["law", "Art"], "old": 0})
    ours = pl.DataFrame({"id": [1, 2], "topic": ["Law.", "Art"], "new": 1})
    assert read(theirs, ours, id="id", cluster="topic").rows["cluster"].to_list() == ["Law.", "Art"]


def test_a_misspelt_system_is_not_passed_over():
    frame = pl.DataFrame({"id": [1, 1, 2, 2], "who": ["old", "new", "Old", "New"], "x": [0, 1, 1, 0]})
    assert "rows 3 and 4: system 'Old', 'New'" in read(frame, id="id", system="who", score="x").doubts[0]


QUESTIONS = [f"What is the capital of country{n}?" for n in range(16)]
HASHES = [f"{hash(n / 7):x}" for n in range(1, 17)]


def two(column, theirs, ours, **shared):
    shared = {"id": range(8), **shared}
    return pl.DataFrame({**shared, column: theirs, "old": 0}), pl.DataFrame(
        {**shared, column: ours, "new": 1}
    )


@pytest.mark.parametrize(
    ("column", "theirs", "ours"),
    [
        ("doc_hash", HASHES[:8], HASHES[8:]),
        ("doc.question", QUESTIONS[:8], [*QUESTIONS[:7], QUESTIONS[9]]),
        ("questionId", range(8), range(8, 16)),
        ("prompt", QUESTIONS[:8], QUESTIONS[8:]),
        ("prompt_hash", HASHES[:8], HASHES[7::-1]),
    ],
)
def test_one_id_for_two_items_is_doubted(saved, column, theirs, ours):
    first, second = two(column, theirs, ours)
    assert f"differ in `{column}` for id" in read(saved(first), saved(second, "u"), id="id").doubts[0]
    halves = (
        each.rename({who: "x"}).with_columns(who=pl.lit(who))
        for each, who in ((first, "old"), (second, "new"))
    )
    assert f"`{column}`" in read(saved(pl.concat(halves)), id="id", system="who", score="x").doubts[0]
    assert f"`{column}` and `{column}_right`" in read(saved(first.join(second, "id"))).doubts[0]


def test_the_advice_to_pair_by_the_question_works():
    frames = two("question", QUESTIONS[:8], QUESTIONS[7::-1], item_id=range(8))
    assert "(--id question)" in read(*frames, id="id").doubts[0]
    assert not read(*frames, id="question").doubts


@pytest.mark.parametrize(
    ("column", "theirs", "ours"),
    [
        *((name, HASHES[:8], HASHES[8:]) for name in ("prompt_hash", "run_id", "uuid", "response_hash")),
        *((name, QUESTIONS[:8], QUESTIONS[7::-1]) for name in ("response", "answer", "timestamp")),
        ("prompt", QUESTIONS[:8], [f"Think first. {each} Answer:" for each in QUESTIONS[:8]]),
        ("question", QUESTIONS[:8], [f" {each.upper()}" for each in QUESTIONS[:8]]),
        ("hash", ["ab12"] * 8, ["cd34"] * 8),
        ("question_time", range(8), range(8, 16)),
    ],
)
def test_what_belongs_to_a_run_may_differ(column, theirs, ours):
    assert not read(*two(column, theirs, ours), id="id").doubts


@pytest.mark.parametrize(("lower", "worst"), [(False, 2), (True, 9)])
def test_a_failed_run_with_no_score_takes_the_worst(saved, lower, worst):
    table = saved(
        {
            "old": [2.0, 5.0, None],
            "new": [9.0, float("nan"), 4.0],
            "old_error": [None, None, "timeout"],
            "new_error": [None, True, False],
            "a": [1.0, 1.0, None],
            "b": [1.0, 1.0, 1.0],
        }
    )
    items = read(table, **FAILED, baseline_cost="a", candidate_cost="b", lower_is_better=lower)
    assert items.rows.to_dict(as_series=False) == {
        "baseline_score": [2, 5, worst],
        "baseline_cost": [1, 1, None],
        "baseline_defeated": [False, False, True],
        "baseline_failure": [None, None, "timeout"],
        "candidate_score": [9, worst, 4],
        "candidate_cost": [1, 1, 1],
        "candidate_defeated": [False, True, False],
        "candidate_failure": [None, "failed", None],
    }
    assert items.as_written["baseline_score"].to_list() == [2, 5, None]
    assert "baseline_failure" not in items.as_written.columns
    assert f"worst, {worst}: 1 of the baseline's and 1 of the candidate's" in items.notes[0]


def test_failed_runs_without_scores_lose(tmp_path):
    rows = ["0,1,False,False"] * 8 + ["1,,False,True", "1,NA,False,True"]
    (tmp_path / "t.csv").write_text("\n".join(["old,new,old_error,new_error", *rows]))
    found = compare(tmp_path / "t.csv", **SIDES, **FAILED, measure="strict_wins").summary
    assert (str(found.raw), found.p_value) == ("8-2-0", pytest.approx(56 / 1024))


def test_two_files_may_lack_the_score_of_a_failed_run():
    theirs = pl.DataFrame({"id": [1, 2], "old": [3, None], "error": [None, "crash"]})
    ours = pl.DataFrame({"id": [2, 1], "new": [5, 4], "error": None})
    assert read(theirs, ours, id="id", failed="error").rows["baseline_score"].to_list() == [3, 3]


@pytest.mark.parametrize(
    ("gap", "advice"), [("new", "say so in a failure column"), ("b", "only a failed run")]
)
def test_a_sound_run_needs_its_figures(gap, advice):
    columns = {"old": 1, "new": 1, "a": 1, "b": 1, "old_error": True, "new_error": False} | {gap: [1, None]}
    with pytest.raises(InputError, match=f"row 2: `{gap}` is blank.*{advice}"):
        read(pl.DataFrame(columns), **FAILED, baseline_cost="a", candidate_cost="b")


def causes(name, cells):
    frame = pl.DataFrame({"old": 0, "new": 1, name: cells, "other": False})
    return read(frame, baseline_failed=name, candidate_failed="other").rows["baseline_failure"].to_list()


@pytest.mark.parametrize("name", ["error", "status"])
@pytest.mark.parametrize(
    "sound",
    ["", "OK", "none", "Success", "no error", "No errors found.", "-", "NA", "FALSE", "0", "completed", "[]"],
)
def test_no_word_for_success_is_a_failure(name, sound):
    cells = [sound, "Timeout", "not ok", "TRUE", "HTTP error 500"]
    assert causes(name, cells) == [None, "Timeout", "not ok", "failed", "HTTP error 500"]


def test_any_text_is_a_cause_where_the_rest_is_blank():
    assert causes("note", ["", "", "gremlins"]) == [None, None, "gremlins"]
    assert causes("error", ["ok", "gremlins", "gremlins"]) == [None, "gremlins", "gremlins"]


@pytest.mark.parametrize(
    ("name", "cells", "shown"),
    [
        ("status", ["ok", "erledigt", "timeout"], "erledigt"),
        ("status", ["erledigt", "erledigt", ""], "erledigt"),
        ("error", ["erledigt", "timeout"], "erledigt"),
        ("error", ["", "ok (cached)"], "cached"),
        ("error", ["", "ran with no errors"], "ran with"),
        ("status", ["200", "500"], "200"),
        ("status", ["ok", ""], "is empty"),
        ("error", [[], ["timeout"]], "holds lists"),
    ],
)
def test_an_unclear_failure_column_is_refused(name, cells, shown):
    with pytest.raises(InputError, match=shown):
        causes(name, cells)


def test_a_column_of_successes_is_no_failure_column():
    frame = pl.DataFrame({"old": 0, "new": 1, "old_ok": [True, False], "new_ok": True})
    assert "tells of success" in read(frame, baseline_failed="old_ok", candidate_failed="new_ok").doubts[0]


def test_an_error_may_be_a_json_object_or_list(tmp_path):
    errors = [(None, []), ({"code": 500, "message": "down"}, ["timeout"])]
    lines = (json.dumps({"old": 0, "new": 1, "old_error": a, "new_error": b}) for a, b in errors)
    (tmp_path / "t.jsonl").write_text("\n".join(lines))
    rows = read(tmp_path / "t.jsonl", **FAILED).rows
    assert rows.select("baseline_failure", "candidate_failure").rows() == [
        (None, None),
        ("500: down", "timeout"),
    ]


def test_groupings_are_the_columns_that_are_no_result(shaped):
    luck, row = np.random.default_rng(0), np.arange(60)
    old, new = luck.integers(0, 10, (2, 12)).repeat(5, axis=1)
    columns = {
        "id": row,
        "old": old,
        "new": new,
        "topic": [f"t{n // 5}" for n in row],
        "seed": row % 6,
        "cohort": 2000 + row // 10,
        "answer_type": [f"k{n % 7}" for n in row],
        "half": row % 2,
        "text": [f"q{n}" for n in row],
        "llama": np.clip(old + luck.integers(-4, 5, 60), 0, 9),
        "mistral": luck.integers(0, 10, 60) / 10,
        "new_tokens": 100 + row % 9,
        "d": new - old,
        "winner": [f"w{n % 5}" for n in row],
    }
    groupings = shaped(columns).groupings
    assert groupings.columns == ["topic", "seed", "cohort", "answer_type"]
    assert groupings["topic"].to_list() == columns["topic"]
    assert shaped(columns, independent=True).groupings.is_empty()
    assert shaped(columns, cluster="half").groupings.is_empty()


def test_a_column_of_one_file_groups_and_one_that_differs_does_not():
    theirs = pl.DataFrame({"id": range(10), "old": 0, "style": list("abcde") * 2})
    ours = pl.DataFrame(
        {"id": range(10), "new": 1, "style": list("bcdea") * 2, "x": [*"aAbbccdd", None, None]}
    )
    groupings = read(theirs, ours.reverse(), id="id").groupings
    assert groupings.to_dict(as_series=False) == {"x": [*"AAbbccdd", "(blank 9)", "(blank 10)"]}


def test_independent_rows_have_no_cluster():
    with pytest.raises(ValueError, match="not independent"):
        Scoring(cluster="topic", independent=True)


def test_differences_that_are_alike_within_groups():
    luck, groups = np.random.default_rng(0), pl.Series(np.arange(60) // 10)
    effects = np.array([1.0, 1, 1, 1, -1, 0]).repeat(10)
    assert alike_within(groups, effects)
    assert alike_within(groups, effects + luck.normal(0, 0.5, 60))
    assert not alike_within(groups, luck.permutation(effects))
    assert not alike_within(groups, np.array([0.8 - 0.7, 0.3 - 0.2]).repeat(30))


@pytest.mark.parametrize("groups", [np.arange(200) // 2, np.arange(200) // 40, np.arange(200).clip(2) % 197])
@pytest.mark.parametrize("decided", [pytest.param(0.02, marks=pytest.mark.slow), 0.5])
def test_independent_rows_are_seldom_alike(groups, decided):
    draws = np.random.default_rng(0).choice(
        [-1.0, 0, 1], (200, 200), p=[decided / 4, 1 - decided, decided * 0.75]
    )
    assert sum(alike_within(pl.Series(groups), each) for each in draws) <= 3
