from dataclasses import replace

import pytest
import toy_game
from toy_game import State, engine

from aetherjudge.core.corpus.model import Corpus, Snapshot
from aetherjudge.core.corpus.storage import find_corpus, write_corpus
from aetherjudge.core.measures import Measures
from aetherjudge.io.errors import InputError
from aetherjudge.study.admission.figures import FLOOR, WEAK, check_corpus
from aetherjudge.study.admission.sentences import read_admission
from aetherjudge.study.league.play import Ground


def duels(*sizes, first=0, tier=1):
    """One combat for each (hero HP, foe HP)."""
    return [
        Snapshot(f"s{arena}", f"c{arena}", State(arena, *size)._asdict(), {"tier": tier})
        for arena, size in enumerate(sizes, first)
    ]


# The solver wins CLOSE and the others lose it. All win EASY, and all lose HOPELESS.
EASY, CLOSE, HOPELESS = (20, 3), (15, 24), (1, 40)


@pytest.fixture
def check(pool, tmp_path, monkeypatch):
    monkeypatch.setattr(toy_game.Duel, "measures", Measures(default="defeats_saved"), raising=False)

    def run(snapshots, against=None, weak=None):
        engines = {"best": engine("Solver"), WEAK: weak or engine("Greedy"), FLOOR: engine("Dice")}
        ground = Ground("best", engines, toy_game.GAME, "exact", workspace=tmp_path, progress=False)
        other = against and Corpus.of("other", against, provenance="synthetic")
        found = check_corpus(ground, Corpus.of("toy", snapshots, provenance="synthetic"), other, pool)
        return found, read_admission(found).warnings

    return run


@pytest.mark.parametrize(
    ("sizes", "codes"),
    [
        ([CLOSE] * 15 + [HOPELESS] * 5, set()),
        ([CLOSE] * 14 + [HOPELESS] * 5, {"FEW_COMBATS"}),
        ([CLOSE] * 16 + [HOPELESS] * 4, {"FEW_DEFEATS"}),
        ([CLOSE] * 20, {"TOO_EASY"}),
        ([HOPELESS] * 20, {"TOO_HARD", "NO_HEADROOM", "NO_FLOOR"}),
        ([EASY] * 15 + [HOPELESS] * 5, {"NO_HEADROOM", "NO_FLOOR"}),
        ([CLOSE] * 3 + [HOPELESS], {"TOO_SMALL", "NO_HEADROOM", "NO_FLOOR"}),
        ([EASY], {"TOO_SMALL", "TOO_EASY", "NO_HEADROOM", "NO_FLOOR"}),
    ],
)
def test_it_warns_where_a_corpus_can_settle_nothing(check, sizes, codes):
    found, warnings = check(duels(*sizes))
    assert set(warnings) == codes
    assert found.room.combats_with_defeat == sizes.count(HOPELESS)
    assert found.headroom.defeats_saved.reverse_p_value == 2 ** -sizes.count(CLOSE)


def test_copies_are_found_and_add_no_evidence(check):
    first, *others = duels(CLOSE, CLOSE, CLOSE)
    later = replace(first, id="later", combat="alias", state=first.state | {"round": 2})
    found, warnings = check([first, *others, later, replace(first, id="copy", combat="twin")])
    assert found.duplicates.states == [["copy", "s0"]]
    assert found.duplicates.combats == [["alias", "c0", "twin"]]
    assert (found.combats, found.headroom.defeats_saved.reverse_p_value) == (3, 1 / 8)
    assert {"DUPLICATE_STATES", "DUPLICATE_COMBATS", "TOO_SMALL"} <= set(warnings)


def test_a_shift_is_measured_in_rounds_left_and_in_tiers(check):
    short = duels((30, 5), (30, 5))
    long = [replace(s, state=s.state | {"round": 4}) for s in duels((30, 15), (30, 15), first=9, tier=3)]
    found, warnings = check(short, long)
    assert found.shift.there.length.value - found.shift.here.length.value == 2
    assert "look cheaper on toy" in warnings["LENGTH_SHIFT"]
    assert "100%" in warnings["TIER_SHIFT"]
    assert "NOT_DISTINCT" not in warnings
    _, warnings = check(short, [replace(each, tags={}) for each in short])
    assert "NOT_DISTINCT" in warnings
    assert not [code for code in warnings if code.endswith("SHIFT")]


def test_a_weak_engines_failures_do_not_pass_for_headroom(check):
    with pytest.raises(InputError, match="would pass for headroom"):
        check(duels(EASY), weak=engine("Faulty", fault="raise"))


def test_the_command_compares_species_and_spends_no_held_out_corpus(cli, tmp_path, monkeypatch, request):
    snapshots = find_corpus("design", request.config.rootpath).snapshots
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "corpora/a", snapshots[:1], provenance="synthetic")
    write_corpus(tmp_path / "corpora/b", snapshots[-1:], provenance="synthetic", held_out=True)
    command = ("corpus", "check", "a", "--against", "b", "--seeds", 1, "--workers", 1)
    found = cli(*command, "--json").json
    ours, theirs = (
        {
            monster["form"].removesuffix(" (Shifted)")
            for monster in each.state["allies"] + each.state["enemies"]
        }
        for each in (snapshots[0], snapshots[-1])
    )
    assert found["shift"]["here"]["own_species"] == sorted(ours - theirs)
    assert found["shift"]["there"]["species"] == len(theirs)
    assert "SPECIES_SHIFT" in cli(*command).out
    assert not (tmp_path / "slices").exists()
    assert cli("corpus", "check", "a", "--against", "nowhere").code == 2
