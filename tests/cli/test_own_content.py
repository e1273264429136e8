"""A user's tables and rules files, through each command that takes them."""

import re
from pathlib import Path

import pytest
from mod_states import ally, saved_as, skill, state

from aetherjudge.aethermancer.combat.content import load_content
from aetherjudge.aethermancer.combat.notation.effects import parse_effects
from aetherjudge.aethermancer.combat.notation.traits import parse_trait
from aetherjudge.aethermancer.combat.rules import load_rules

DOCS = Path(__file__).resolve().parents[2] / "docs"
MANUAL = "".join((DOCS / page).read_text(encoding="utf-8") for page in ("content.md", "rules.md"))
OWN = ("--content", "patch", "--rules", "mine.toml")


@pytest.fixture
def stamps(tmp_path, monkeypatch):
    """The manual's own examples, as files in the current folder; and their fingerprints."""
    monkeypatch.chdir(tmp_path)
    Path("patch").mkdir()
    Path("patch/actions.csv").write_text(re.search(r"```csv\n(.*?)```", MANUAL, re.S)[1])
    Path("mine.toml").write_text(re.search(r"```toml\n(.*?)```", MANUAL, re.S)[1])
    return {"rules": load_rules("mine.toml").fingerprint, "content": load_content("patch").fingerprint}


@pytest.fixture
def sleet(tmp_path):
    return saved_as(tmp_path, state(Allies=[ally("Jotunn", skill("Sleet", water=2)), ally("Nixe")]))


def test_the_listing_counts_every_row_and_names_the_gaps(cli):
    listing = cli("content", "--json").json
    sizes = {name: sum(counts.values()) for name, counts in listing["counts"].items()}
    assert [sizes[name] for name in ("actions", "traits", "minions", "artifacts", "monsters")] == [
        256,
        217,
        14,
        12,
        58,
    ]
    assert listing["counts"]["traits"]["full"] >= 200
    for name, label in (("actions", "Actions"), ("traits", "Traits"), ("monsters", "Monster forms")):
        assert "| {} | {full} | {partial} | {none} |".format(label, **listing["counts"][name]) in MANUAL
    told = cli("content").out
    for words in ("Eagle Eyes (not at all)", "Unleash Tome (partly)", "89 of 116", "equipment, boons"):
        assert words in told


def test_the_listing_follows_a_users_tables(cli, stamps):
    Path("patch/monsters.csv").write_text(
        "name,action_1_evidence,action_2_evidence,speed\nOoze,seen,seen,9\n"
    )
    tables = cli("content", "--content", "patch", "--json").json["tables"]
    assert (tables["actions"]["added"], tables["actions"]["changed"]) == (["Sleet"], ["Ice Smash"])
    assert "Ooze" in tables["monsters"]["full"]
    assert re.search("88 of 116.*Speed of 57", " ".join(tables["monsters"]["notes"]))


def test_the_manuals_notation_parses():
    assert len(parse_effects(re.search(r"^    (dmg:.*)", MANUAL, re.M)[1])) == 2
    assert parse_trait(re.search(r"^    (mod:.*)", MANUAL, re.M)[1]).triggers[0].limit == 1


def test_play_and_advise_use_them(cli, stamps, sleet):
    move = ("--move", "Jotunn:Sleet:Naga")
    assert cli("play", sleet, *move).code == 2
    assert cli("play", sleet, *move, "--content", "patch").json["Enemies"][0]["Hp"] == 30 - 2 * 3
    assert cli("play", sleet, *move, *OWN).json["Enemies"][0]["Hp"] == 38 - 2 * 3
    advice = cli("advise", sleet, *OWN, "--json").json
    assert (advice["fingerprints"], advice["unmodelled"]) == (stamps, [])


@pytest.mark.parametrize("engine", ["beam", "beam-rerank-v1"])
def test_advice_under_the_paper_rules_can_be_played(cli, sleet, engine):
    moves = cli("advise", sleet, "--rules", "paper", "--engine", engine, "--json").json["plans"][0]["moves"]
    assert cli("play", sleet, "--rules", "paper", *(f"--move={each}" for each in moves)).json["Enemies"]


def test_corpora_are_stamped_and_a_bench_says_when_it_differs(cli, stamps, sleet):
    assert cli("corpus", "import", "seen", sleet, *OWN, "--json").json["fingerprints"] == stamps
    assert cli("corpus", "generate", "made", "--combats", 1, *OWN, "--json").json["fingerprints"] == stamps
    assert cli("corpus", "regenerate", "made", *OWN[:2], "--json").json["fingerprints"] == stamps
    bench = ("bench", "--baseline", "beam", "--candidate", "beam", "--corpus", "seen", "--workers", 1)
    same = cli(*bench, *OWN[:2], "--json").json
    assert (same["differs_from_corpus"], same["fingerprints"] | stamps) == ([], same["fingerprints"])
    assert "Played under other rules than the corpus" in cli(*bench, "--rules", "game").out
    assert cli("corpus", "regenerate", "made", "--json").json["fingerprints"] == stamps


@pytest.mark.parametrize("option", ["--content", "--rules"])
@pytest.mark.parametrize(
    "command", ["advise state.json", "play state.json", "corpus import new state.json", "corpus generate new"]
)
def test_a_mistyped_path_is_named(cli, stamps, sleet, command, option):
    finished = cli(*command.split(), option, "ptach")
    assert (finished.code, finished.out, "'ptach'" in finished.err) == (2, "", True)
    assert not Path("corpora/new").exists()
