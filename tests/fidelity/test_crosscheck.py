import json

import pytest
from arena import Fight, enemy, monster

from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.combat.view import Perks
from aetherjudge.aethermancer.fidelity.capture import Capture, Transition, read_capture, write_capture
from aetherjudge.aethermancer.fidelity.crosscheck import crosscheck
from aetherjudge.aethermancer.fidelity.mechanics import can_involve
from aetherjudge.aethermancer.fidelity.open_drifts import open_mechanics
from aetherjudge.aethermancer.fidelity.standin import standin_capture
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.io.errors import InputError


def frame(fight, move, seen=None, **fields):
    """One move, with what was seen of the first enemy changed."""
    after = Simulator().apply(fight.position, fight.game.decode_move(fight.position, move)).view()
    changed = after.enemies[0].model_copy(update=seen or {})
    after = after.model_copy(update={"enemies": (changed, *after.enemies[1:])})
    return Transition(
        **{"provenance": "stand-in", "combat": "c", "state": fight.view, "moves": [move], "next": after}
        | fields
    )


def check(*frames, **options):
    return crosscheck(Capture.of("test", frames), Aethermancer(), **options)


def skirmish(foe=None, **ann):
    return Fight(monster("Ann", "Explosion", **ann), foe, others=[enemy("Other")])


@pytest.mark.parametrize(
    ("hp", "verdict"), [(91, "EXONERATE"), (89, "EXONERATE"), (85, "EXONERATE"), (90, "DRIFT"), (83, "DRIFT")]
)
def test_only_a_difference_that_no_roll_explains_is_charged(hp, verdict):
    fight = skirmish(perks=Perks(crit_chance=(1,)))
    assert check(frame(fight, "Ann:Explosion:Foe", {"hp": hp})).verdict == verdict


def test_a_death_that_should_not_be_is_p0_and_a_wrong_figure_p1():
    wrong = check(frame(skirmish(), "Ann:Explosion:Foe", {"hp": 90}))
    assert (wrong.severity, wrong.drifts[0].differences) == ("P1", ("Foe hp: simulated 91, observed 90",))
    assert wrong.tier_1_accuracy == 15 / 16
    assert check(frame(skirmish(), "Ann:Explosion:Foe", {"hp": 0})).severity == "P0"


def test_a_move_that_the_simulator_forbids_is_p0():
    poor = Fight(monster("Ann", "Explosion"), ally_aether={})
    result = check(frame(poor, "Ann:Basic Attack:Foe", moves=["Ann:Explosion:Foe"]))
    assert (result.severity, result.drifts[0].mechanic) == ("P0", "action Explosion")


def test_p2_needs_a_trace():
    def traced(*amounts):
        return check(
            frame(skirmish(), "Ann:Explosion:Foe", trace=[("damaged", "Foe", each) for each in amounts])
        )

    assert (traced(3, 3, 3).verdict, traced(3, 3, 3).traces_judged) == ("EXONERATE", 1)
    assert traced(4, 3, 2).severity == "P2"
    assert check(frame(skirmish(), "Ann:Explosion:Foe")).traces_judged == 0


def test_the_stacks_of_the_dead_are_cosmetic():
    fight = skirmish(enemy(hp=2, statuses={"burn": 4}))
    assert check(frame(fight, "Ann:Explosion:Foe", {"statuses": {}})).severity == "P3"


def test_a_tolerance_forgives_only_so_much():
    def verdict(hp):
        return check(frame(skirmish(), "Ann:Explosion:Foe", {"hp": hp}), tolerances={"damage": 1}).verdict

    assert (verdict(90), verdict(89)) == ("EXONERATE", "DRIFT")
    with pytest.raises(InputError, match="unknown mechanic 'damge'"):
        check(tolerances={"damge": 1})


def test_a_mechanic_that_no_frame_exercised_is_untested():
    statuses = {
        each.mechanic: each.status for each in check(frame(skirmish(), "Ann:Explosion:Foe")).mechanics
    }
    assert (statuses["damage"], statuses["action Explosion"], statuses["burn"]) == (
        "EXONERATE",
        "EXONERATE",
        "untested",
    )


def test_frames_that_cannot_be_judged_are_counted_and_clear_nothing():
    lucky = Fight(monster("Ann", "Icy Assault", perks=Perks(crit_chance=(50,))))
    result = check(
        frame(skirmish(), "Ann:Explosion:Foe", moves=None),
        frame(skirmish(), "Ann:Explosion:Foe", moves=["Ann:Moon Beam"]),
        frame(lucky, "Ann:Icy Assault:Foe", {"hp": 1}),
        budget=8,
    )
    assert (result.verdict, result.judged, result.tier_1_accuracy) == ("INCONCLUSIVE", 0, None)
    assert list(result.unjudged.values()) == [1, 1, 1]


@pytest.mark.parametrize("rules", ["game", "paper"])
def test_a_capture_with_traces_survives_its_file(tmp_path, rules):
    game = Aethermancer(rules)
    capture = standin_capture(game, "file", 25, traces=True)
    write_capture(tmp_path / "capture.jsonl", capture)
    again = read_capture(tmp_path / "capture.jsonl")
    assert again.frames == capture.frames
    assert "draws" not in (tmp_path / "capture.jsonl").read_text()
    result = crosscheck(again, game)
    assert (result.verdict, result.traces_judged > 15) == ("EXONERATE", True)


def test_a_snapshot_is_suspect_only_if_it_can_involve_the_mechanic():
    plain, fiery = skirmish().position, Fight(monster("Ann", "Gem Chaos", traits=["Hunt"])).position
    for mechanic in ("burn against shield", "action Gem Chaos", "trait Hunt"):
        assert (can_involve(plain, mechanic), can_involve(fiery, mechanic)) == (False, True)
    assert can_involve(plain, "corruption")


def test_the_command_opens_a_drift_and_closes_it_when_the_rule_is_mended(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "slices").mkdir()
    (tmp_path / "wrong.toml").write_text("crit_percent = 100\n")
    frames = [frame(skirmish(statuses={"force": stacks}), "Ann:Explosion:Foe") for stacks in (0, 1)]
    write_capture(tmp_path / "c.jsonl", Capture.of("c", frames))
    said = cli("crosscheck", "c.jsonl", "--rules", "wrong.toml", "--record").out
    assert "DRIFT P1" in said
    assert "P2 cannot be observed" in said
    assert "says nothing about the real game" in said
    assert len(open_mechanics(tmp_path)) == 1
    assert cli("crosscheck", "c.jsonl", "--record", "--json").json["verdict"] == "EXONERATE"
    assert open_mechanics(tmp_path) == ()


@pytest.mark.parametrize(
    "damage", [lambda line: line[:-9], lambda line: "[" * 5000, lambda line: json.dumps({"round": 1})]
)
def test_a_bad_line_is_named(cli, tmp_path, damage):
    line = frame(skirmish(), "Ann:Explosion:Foe").model_dump_json()
    (tmp_path / "c.jsonl").write_text(f"{line}\n\n{damage(line)}\n")
    refused = cli("crosscheck", tmp_path / "c.jsonl")
    assert (refused.code, "c.jsonl: line 3" in refused.err) == (2, True)


def test_frames_that_nothing_explains_forbid_an_exoneration():
    lucky = Fight(monster("Ann", "Icy Assault", perks=Perks(crit_chance=(50,))))
    result = check(
        frame(skirmish(), "Ann:Explosion:Foe"), frame(lucky, "Ann:Icy Assault:Foe", {"hp": 1}), budget=8
    )
    assert (result.verdict, result.judged) == ("INCONCLUSIVE", 1)
