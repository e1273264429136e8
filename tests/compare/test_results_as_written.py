"""Other tools' files, against figures that were worked out apart from this code."""

import json
import re
import shlex

import pytest

WIDE = "--baseline old --candidate new"
ACC = "--baseline acc --candidate acc"
FAILED = "--baseline-failed old_failed --candidate-failed new_failed"
INSPECT = "--id id --baseline scores.{0}.value --candidate scores.{0}.value"
RUNS = f"runs.csv {WIDE} --system model --score score"
FILTERS = f"old.jsonl new.jsonl --id doc_id {ACC}"
MONITORS = "old.monitor.csv new.monitor.csv --baseline r --candidate r"
USUAL = (8, (6, 1, 1), 0.625, 0.0625)

# The folder, the arguments; then clusters, wins-losses-ties, the mean difference, and p by cluster.
FIGURES = [
    ("cluster-spelling", f"results.csv --id id --cluster topic {WIDE}", (4, (8, 0, 0), 1, 0.0625)),
    ("could-be-luck-wrong-tail", f"results.csv --id id {WIDE}", (20, (2, 12, 6), -0.5, 0.9991)),
    ("failed-run-has-no-score", f"results.csv {WIDE} {FAILED}", (10, (8, 2, 0), None, 0.05469)),
    (
        "failure-cause-column",
        f"results.csv {WIDE} --baseline-failed old_error --candidate-failed new_error",
        (8, (6, 1, 1), None, 0.0625),
    ),
    ("file-per-subject", f"old new --id doc_id {ACC}", (5, (5, 0, 5), 0.5, 0.03125)),
    ("float-noise-wins", f"first.csv --replay replay.csv --id id {WIDE}", (30, (0, 0, 30), 0, 1)),
    ("gzip-and-xlsx", f"results.csv.gz {WIDE}", USUAL),
    ("gzip-and-xlsx", f"results.xlsx {WIDE}", USUAL),
    ("id-of-several-columns", f"{RUNS} --id task --id seed --cluster task", (5, (9, 0, 1), 0.9, 0.03125)),
    ("inspect-log", f"old.json new.json {INSPECT.format('match')}", USUAL),
    *(("json-array", f"{name}.json {WIDE}", USUAL) for name in ("indented", "records", "default")),
    ("lm-eval-two-filters", f"{FILTERS} --where filter=strict-match", USUAL),
    ("lm-eval-two-filters", f"{FILTERS} --where filter=flexible-extract", (8, (3, 0, 5), 0.375, 0.125)),
    ("no-id-column", f"{MONITORS} --by-order", (6, (5, 1, 0), 1.5, 0.1094)),
    (
        "no-reject-when-baseline-never-fails",
        f"results.csv --id id {WIDE} {FAILED}",
        (20, (0, 12, 8), -0.6, 1),
    ),
    ("ok-though-far-worse", f"first.csv --id id {WIDE} {FAILED}", (40, (5, 35, 0), -0.5875, 1)),
    ("option-given-twice", f"results.csv --cluster task {WIDE}", (4, (24, 0, 0), 1, 0.0625)),
    ("pgn-match", f"match.pgn {WIDE}", (6, (7, 2, 3), 0.4167, 0.125)),
    ("promptfoo-csv", "output.csv --baseline Score --candidate Score.1", USUAL),
    ("promptfoo-csv", "output.csv --baseline Status.0 --candidate Status.1", USUAL),
    ("r-write-table", f"results.tsv {WIDE}", USUAL),
    ("some-items-unshared", f"old.csv new.csv --id id {ACC} --shared-only", USUAL),
    ("unnamed-index", f"old.csv new.csv --id 'Unnamed: 0' {ACC}", USUAL),
    ("unnamed-index", f"old.csv new.csv --id '' {ACC}", USUAL),
    ("word-scores", f"pass-fail.csv {WIDE}", USUAL),
    ("word-scores", f"c-i.csv {WIDE}", USUAL),
]
REFUSALS = [
    ("id-of-several-columns", f"{RUNS} --id task", "give --id task --id seed --cluster task"),
    ("id-of-several-columns", RUNS, "as in --id task --id seed"),
    ("file-per-subject", f"old new {ACC}", "as in --id doc_id"),
    ("lm-eval-two-filters", FILTERS, "--where filter=strict-match or --where filter=flexible-extract"),
    (
        "nan-cluster",
        f"results.jsonl --id id --cluster topic {WIDE}",
        "lines 9, 10, 11 and 5 more: `topic` is NaN",
    ),
    ("no-id-column", MONITORS, "add --by-order"),
    ("option-given-twice", f"results.csv --cluster task --cluster seed {WIDE}", "--cluster: is given twice"),
    ("same-id-other-question", FILTERS, "differ in `doc.question` and `doc_hash`"),
    ("some-items-unshared", f"old.csv new.csv --id id {ACC}", "the 8 that both have, add --shared-only"),
    ("summary-row-all", f"pivot.csv --id task {WIDE}", "'All' looks like a summary"),
    ("summary-row-all", f"mean-std.csv --id task {WIDE}", "'mean' looks like a summary"),
    (
        "swebench-report",
        "old.json new.json --id instance_id --baseline resolved --candidate resolved",
        "holds no table of items, only totals, settings or lists of ids",
    ),
    ("unnamed-index", f"old.csv new.csv {ACC}", "as in --id 'Unnamed: 0'"),
]
PUBLIC = [
    (
        "lm-eval",
        "base tuned --id doc_id --baseline exact_match --candidate exact_match",
        (3, (3, 0, 6), 0.3333),
    ),
    (
        "inspect",
        f"data_arc_qwen.json data_arc_sonnet.json {INSPECT.format('choice')} --shared-only",
        (3, (2, 0, 1), 0.6667),
    ),
    (
        "sb3",
        "ppo.monitor.csv sac.monitor.csv --baseline r --candidate r --by-order",
        (150, (150, 0, 0), 3716),
    ),
    ("pgn", "results.pgn --baseline rune_v1 --candidate rune_lmr", (15, (6, 17, 15), -0.2895)),
]


@pytest.fixture
def run(cli, shared, monkeypatch):
    def run(folder, arguments):
        monkeypatch.chdir(shared / folder)
        return cli("compare", *shlex.split(arguments), "--json")

    return run


def check(ended, clusters, tally, difference):
    assert ended.out, ended.err
    found = json.loads(ended.out)
    assert (found["clusters"]["count"], tuple(found["raw"].values())[:3]) == (clusters, tally)
    assert difference is None or found["mean_difference"]["value"] == pytest.approx(difference, rel=2e-4)
    return found


@pytest.mark.parametrize(("folder", "arguments", "right"), FIGURES)
def test_a_made_up_file_gives_its_figures(run, folder, arguments, right):
    measure = "score" if folder == "pgn-match" else "strict_wins"
    found = check(run(f"faults/tables/{folder}", f"{arguments} --measure {measure}"), *right[:3])
    assert found["clusters"]["p_value"] == pytest.approx(right[3], rel=1e-3)


@pytest.mark.parametrize(("folder", "arguments", "message"), REFUSALS)
def test_a_refusal_names_the_cause_and_the_option(run, folder, arguments, message):
    ended = run(f"faults/tables/{folder}", arguments)
    assert not ended.out
    assert message in re.sub(r"\s+", " ", ended.err)


@pytest.mark.parametrize(("folder", "arguments", "right"), PUBLIC)
def test_a_public_file_gives_its_figures(run, folder, arguments, right):
    found = check(run(f"results/as-written/{folder}", arguments), *right)
    assert found.get("left_out", 0) == (2 if folder == "inspect" else 0)
    if folder == "pgn":
        assert sum(found["match"]["pentanomial"]) == 19
        assert "−104 Elo" in found["finding"]
