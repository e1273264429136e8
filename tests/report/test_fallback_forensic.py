import polars as pl

from aetherjudge.study.paired.fallback import class_counts, fallback_wins


def test_only_a_visible_difference_in_a_fallback_win_is_a_gap():
    rows = [
        ("equal", 1, 0, 50, 50, 0, 0),
        ("a tenth more HP", 1, 0, 45, 50, 0, 0),
        ("much more HP", 1, 0, 44, 50, 0, 0),
        ("much less HP", 1, 0, 50, 20, 0, 0),
        ("a capture", 1, 0, 50, 50, 0, 1),
        ("a STRICT win", 1, 1, 0, 50, 0, 0),
        ("a fallback loss", -1, 0, 50, 20, 0, 0),
        ("a tie", 0, 0, 50, 20, 0, 0),
    ]
    facts = [f"{side}_final_{fact}" for fact in ("ally_hp", "captures") for side in ("baseline", "candidate")]
    pairs = pl.DataFrame(rows, ["snapshot", "raw", "strict", *facts], orient="row")
    assert dict(fallback_wins(pairs).select("snapshot", "class").iter_rows()) == {
        "equal": "legitimate_tie",
        "a tenth more HP": "legitimate_tie",
        "much more HP": "comparator_gap",
        "much less HP": "comparator_gap",
        "a capture": "comparator_gap",
    }
    assert class_counts(pairs) == {"legitimate_tie": 2, "comparator_gap": 3}


def test_without_facts_no_win_is_called_legitimate():
    pairs = pl.DataFrame({"raw": [1], "strict": [0]})
    assert fallback_wins(pairs)["class"].to_list() == [None]
    assert class_counts(pairs) is None
