import pytest

from aetherjudge.study.run import run_slice
from aetherjudge.study.verify import verify

PLAN = """
kind = "results"
title = "Again"
question = "Is it better?"
notebooks = []
baseline = "old"
candidate = "new"
[tables]
design = "design.csv"
independent = "{table}.csv"
[scoring]
id = "id"
[criteria]
alpha = {alpha}
"""


@pytest.fixture
def replay(tmp_path):
    """Close a slice on a table with so many wins and losses among 40 items, and give its replay's clause."""
    (tmp_path / "slices").mkdir()

    def write(table, wins, losses):
        gains = [1] * wins + [-1] * losses + [0] * (40 - wins - losses)
        rows = (f"{table}-{at},0,{gain}\n" for at, gain in enumerate(gains))
        (tmp_path / f"{table}.csv").write_text("id,old,new\n" + "".join(rows))

    def replay(name, table, wins, losses=0, alpha=0.05):
        write(table, wins, losses)
        (tmp_path / "slices" / f"{name}.toml").write_text(PLAN.format(table=table, alpha=alpha))
        record = run_slice(tmp_path, name).record
        assert verify(tmp_path).holds
        return record["verdict"], next(
            each["requirement"] for each in record["gates"] if each["name"] == "Replay"
        )

    write("design", 20, 2)
    return replay


def test_two_weak_replays_add_up_to_a_pass(replay):
    assert replay("1", "a", 4) == ("INCONCLUSIVE", "Cluster p ≤ 0.03")
    assert replay("2", "b", 4) == ("OK", "Cluster p ≤ 0.0174")
    assert replay("1", "a", 4) == ("INCONCLUSIVE", "Cluster p ≤ 0.03")


def test_a_bad_replay_is_not_forgotten(replay):
    replay("1", "a", 0, 5)
    assert replay("2", "b", 7)[0] == "INCONCLUSIVE"


def test_the_same_replay_again_is_neither_evidence_nor_a_new_look(replay):
    assert replay("1", "a", 4) == replay("2", "a", 4) == ("INCONCLUSIVE", "Cluster p ≤ 0.03")
    assert replay("3", "b", 1) == ("INCONCLUSIVE", "Cluster p ≤ 0.0174")


def test_a_replay_on_other_terms_uses_up_its_share_and_is_not_pooled(replay):
    replay("1", "a", 4, alpha=0.04)
    assert replay("2", "b", 4) == ("INCONCLUSIVE", "Cluster p ≤ 0.01")
