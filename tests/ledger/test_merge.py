"""Two branches of one workspace, in a real git repository."""

import json
import platform
import subprocess
from datetime import datetime, timedelta
from itertools import count

import pytest

from aetherjudge.judge.ledger import chain
from aetherjudge.judge.ledger.chain import HEAD, LEDGER
from aetherjudge.judge.ledger.kinds import after_verdict

GAME = "toy_game:Duel"
SOLVER = {"candidate": "Solver", "criteria": "cost_gate = 1e9"}


def git(*arguments):
    who = ("-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "core.editor=true")
    return subprocess.run(["git", *who, *arguments], capture_output=True, text=True, check=False).stdout


def commit():
    git("add", "-A")
    git("commit", "-m", "work")


def on(branch):
    commit()
    git("checkout", branch)


def variant(key, steps):
    return {"top": f'key = "{key}"', "parameters": f"steps = {steps}"}


def champion(lab):
    return (found := lab.ledger.champion("bench", GAME)) and found.key


@pytest.fixture(autouse=True)
def _branches(lab, monkeypatch):
    seconds = count()

    class Clock:
        now = staticmethod(lambda zone: datetime(2030, 1, 1, tzinfo=zone) + timedelta(seconds=next(seconds)))

    monkeypatch.setattr(chain, "datetime", Clock)
    (lab.folder / ".gitignore").write_text(".cache/\n*.parquet\n.lock\n")
    (lab.folder / "slices/.gitkeep").touch()
    git("init", "-b", "left")
    commit()
    git("branch", "right")


@pytest.fixture
def merge(lab, cli):
    def merge(other, how="merge"):
        commit()
        sides = {line for each in ("HEAD", other) for line in git("show", f"{each}:{LEDGER}").splitlines()}
        git(*how.split(), other)
        said = cli("ledger", "merge", "--json").json
        lines = (lab.folder / LEDGER).read_text().splitlines()
        assert len(lines) == len(set(lines))
        assert sides <= set(lines) or "rebase" in how
        checked = cli("verify")
        assert checked.code == 0, checked.out
        assert "<<<<<<<" not in (lab.folder / "reports/index.html").read_text()
        return said

    return merge


@pytest.mark.parametrize("how", ["merge", "-c merge.conflictStyle=diff3 merge", "rebase"])
def test_the_earlier_of_two_promotions_stands(lab, merge, how):
    lab.close("base", None, parameters="steps = 5")
    commit()
    git("branch", "-f", "right")
    assert lab.close("a")["verdict"] == "OK"
    on("right")
    assert lab.close("b", "second", **SOLVER)["verdict"] == "OK"
    assert "not the champion; toy_game:Steady is" in merge("left", how)["fallen"]["b"]
    assert (champion(lab), lab.kinds("toy_game:Solver")[0]) == ("toy_game:Steady", "candidate")
    assert "FALLEN" in lab.report("b")
    assert "fell in a merge" in (lab.folder / "reports/index.html").read_text()


def test_later_merges_either_way_repeat_nothing(lab, merge, cli):
    lab.close("a")
    on("right")
    lab.close("b", "second", **SOLVER)
    merge("left")
    on("left")
    lab.close("c", None, **variant("c", 5))
    merge("right")
    on("right")
    assert not merge("left")["joined"]
    assert (lab.types.count("merged"), lab.types.count("verdict")) == (2, 3)
    written = (lab.folder / LEDGER).read_text()
    again = lab.run("b")
    assert (again["verdict"], "today" in again, "FALLEN" in lab.report("b")) == ("OK", False, True)
    assert not (lab.folder / "reports/slice-b/edited").exists()
    assert (lab.folder / LEDGER).read_text() == written
    assert "is spent" in str(lab.close("d", **variant("d", 4))["reasons"])
    assert cli("verify").code == 0


def test_both_people_can_merge_at_once(lab, merge):
    lab.close("a")
    commit()
    git("branch", "old-left")
    on("right")
    lab.close("b", "second", **SOLVER)
    commit()
    git("branch", "old-right")
    merge("old-left")
    on("left")
    merge("old-right")
    assert (list(merge("right")["fallen"]), champion(lab)) == (["b"], "toy_game:Steady")


@pytest.mark.parametrize(
    ("theirs", "why"),
    [
        (variant("dear", 60), "corpus first is spent"),
        (
            {"replay": "second", "candidate": "Greedy", "baseline": "Steady", "top": 'key = "new"'},
            "rejected new",
        ),
    ],
)
def test_a_promotion_falls_by_what_the_other_branch_did_even_later(lab, merge, theirs, why):
    assert lab.close("a", **variant("new", 5))["verdict"] == "OK"
    on("right")
    lab.close("b", **theirs)
    assert why in merge("left")["fallen"]["a"]
    assert (champion(lab), bool(lab.ledger.fallen("b"))) == (None, "spent" in why)
    assert lab.kinds("new")[0] == ("rejected" if "rejected" in why else "candidate")


def test_a_try_on_the_other_branch_is_no_free_try(lab, merge, cli):
    lab.close("a")
    on("right")
    engines = ("--game", GAME, "--baseline", "toy_game:Greedy", "--candidate", "toy_game:Steady")
    cli("bench", *engines, "--corpus", "second", "--spend", "--workers", 1, "--limit", 1)
    assert "a bench also tried it, on second" in merge("left")["fallen"]["a"]


def test_a_rebase_of_two_commits_is_merged_at_each(lab, merge, cli):
    lab.close("a")
    on("right")
    lab.close("b", None, **variant("b", 4))
    commit()
    lab.close("c", None, **variant("c", 5))
    merge("left", "rebase")
    git("add", "-A")
    git("rebase", "--continue")
    assert (cli("ledger", "merge").code, cli("verify").code, lab.types.count("verdict")) == (0, 0, 3)


def test_a_promotion_over_a_fallen_champion_falls_too(lab, cli):
    lab.close("b")
    # No toy engine beats the steady one, so this promotion is written by hand.
    first = lab.ledger.verdict("b")
    heir = first.candidate.model_copy(update={"key": "heir", "factory": "other", "fingerprint": "other"})
    second = first.model_copy(update={"slice": "c", "candidate": heir, "baseline": first.candidate})
    with chain.writing(lab.folder) as append:
        append([second, *after_verdict(lab.ledger, second)])
    assert champion(lab) == "heir"
    on("right")
    lab.close("d", **variant("dear", 60))
    commit()
    git("merge", "left")
    assert (list(cli("ledger", "merge", "--json").json["fallen"]), champion(lab)) == (["b", "c", "d"], None)


def test_one_slice_run_on_both_branches(lab, merge):
    lab.close("a")
    on("right")
    lab.close("a")
    said = merge("left")
    assert (list(said["renamed"].values()), said["fallen"], said["to_run"]) == (["a"], {}, [])
    assert (champion(lab), "<<<<<<<" in lab.report("a")) == ("toy_game:Steady", False)


def test_two_plans_under_one_id(lab, cli):
    lab.close("a", **variant("dear", 60))
    on("right")
    lab.close("a", "second", **SOLVER)
    commit()
    git("merge", "left")
    conflict, refused = (lab.folder / LEDGER).read_text(), cli("ledger", "merge")
    assert (refused.code, "git checkout --ours slices/a.toml" in refused.err) == (2, True)
    assert (lab.folder / LEDGER).read_text() == conflict
    git("checkout", "--theirs", "slices/a.toml")
    assert "Both branches ran a slice a" in cli("ledger", "merge").out
    assert (cli("verify").code, lab.ledger.verdict("a").candidate.key) == (0, "dear")
    assert "is spent" in str(lab.close("b", "second", **SOLVER | variant("b", 5))["reasons"])


def test_however_the_conflict_was_left(lab, cli):
    lab.close("a", None)
    on("right")
    lab.close("b", None, **SOLVER)
    commit()
    git("merge", "left")
    marked, head = (lab.folder / LEDGER).read_text(), (lab.folder / HEAD).read_text()
    ours, theirs = (git("show", f"{side}:{LEDGER}") for side in ("right", "left"))
    for text in (marked, ours + theirs, ours + ours + theirs, ours):
        (lab.folder / LEDGER).write_text(text)
        (lab.folder / HEAD).write_text(head if text == marked else git("show", f"right:{HEAD}"))
        assert "aetherjudge ledger merge" in cli("verify").out
        assert (cli("ledger", "merge", "--json").json["entries"], cli("verify").code) == (5, 0)
    merged = (lab.folder / LEDGER).read_text()
    assert (cli("ledger", "merge").code, (lab.folder / LEDGER).read_text()) == (0, merged)
    lab.edit(LEDGER, '"SERIOUS_SIGNAL"', '"OK"')
    refused = cli("ledger", "merge")
    assert (refused.code, "was edited" in refused.err) == (2, True)


def test_a_verdict_records_the_versions_and_the_commit(lab, cli):
    lab.close("a", None)
    versions = lab.ledger.verdict("a").versions
    assert versions == json.loads((lab.folder / "reports/slice-a/verdict.json").read_text())["versions"]
    assert cli("--version").out == f"aetherjudge {versions['aetherjudge']}\n"
    assert (versions["python"], versions["commit"]) == (
        platform.python_version(),
        git("rev-parse", "HEAD").strip(),
    )


def test_each_branchs_slice_keeps_its_own_choice(lab, cli):
    def best(steps):
        cells = f'{{ name = "dear", parameters = {{ steps = 99 }} }}, {{ name = "x", key = "x{steps}" }}'
        return {"top": f'reference = "best"\ncells = [{cells}]', "parameters": f"steps = {steps}"}

    lab.close("a", **best(4))
    on("right")
    lab.close("a", "second", **best(5))
    commit()
    git("merge", "left")
    git("checkout", "--theirs", "slices/a.toml")
    (renamed,) = cli("ledger", "merge", "--json").json["renamed"]
    assert cli("verify").code == 0
    assert [lab.ledger.registration(name).subjects[0].key for name in ("a", renamed)] == ["x4", "x5"]
