import lottery
import pytest
import toy_game

from aetherjudge import (
    Aethermancer,
    EngineSpec,
    GameSpec,
    InputError,
    Measures,
    find_corpus,
    judge_engine,
    play_out,
)
from aetherjudge.bench.pool import Pool
from aetherjudge.core.measures import read_measures


def player(move, work="", **rest):
    return EngineSpec("lottery:Player", {"move": move, "work": work, **rest})


@pytest.fixture
def judged(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "slices").mkdir()
    lottery.write_tickets(tmp_path)
    with Pool(1) as pool:

        def judged(candidate, baseline=None, game="lottery:Lottery", **criteria):
            settings = {"criteria": criteria, "world": "exact", "game": GameSpec(game), "executor": pool}
            return judge_engine(candidate, baseline or player("safe"), **settings)

        yield judged


def outcome(result):
    return result.verdict, *result.judgement.tags


def test_a_game_is_judged_on_the_mean_of_its_score(judged):
    falls = judged(player("bold"))
    assert (str(falls.summary.strict), falls.verdict) == ("30-10-0", "REJECT")
    assert str(falls).startswith(
        "On 40 games in the exact world, lottery:Player averages 60.08 against 80 for lottery:Player: "
        "19.9 less (95% interval 8.7 to 31.2), at 1× the simulator steps"
    )
    assert outcome(judged(player("rich"))) == ("SERIOUS_SIGNAL",)


def test_whoever_names_wins_is_told_of_wins(judged):
    result = judged(player("bold"), measure="strict_wins")
    assert outcome(result) == ("SERIOUS_SIGNAL",)
    assert "wins more often" in result.finding
    assert "is better" not in str(result)


def test_rounding_decides_no_pair(judged):
    summary = judged(player("same")).summary
    assert (str(summary.raw), summary.clusters.total) == ("0-0-40", 0)


def test_a_games_own_measure_can_gate_or_guard(judged):
    assert outcome(judged(player("rich"), game="lottery:WithFees")) == ("INCONCLUSIVE", "TRADE_OFF")
    thrifty = judged(player("safe"), player("rich"), "lottery:WithFees", measure="fees")
    assert (thrifty.verdict, thrifty.summary.clusters.total) == ("SERIOUS_SIGNAL", 160)
    assert "averages 1 in fees (less is better) against 5" in thrifty.finding
    with pytest.raises(InputError, match=r"unknown measure 'fees'; choose from: .*score"):
        judged(player("rich"), measure="fees")


def test_a_failed_trial_takes_the_worst_score_and_guards_the_rest(judged):
    result = judged(player("rich", "crash"))
    assert result.bench.pairs["candidate_measure_score"].to_list()[:4] == [81, 80, 83, 80]
    assert outcome(result) == ("INCONCLUSIVE", "TRADE_OFF")


def test_a_score_that_is_not_finite_cannot_gate(judged):
    with pytest.raises(InputError, match="evaluate is not finite"):
        judged(player("endless"))
    assert judged(player("endless"), measure="strict_wins").verdict == "SERIOUS_SIGNAL"


@pytest.mark.parametrize(
    ("work", "units"),
    [
        ("lasting child", ("cpu", "wall")),
        pytest.param("one-off child", ("cpu", "wall"), marks=pytest.mark.slow),
        ("wait", ("wall",)),
    ],
)
@pytest.mark.parametrize("steps", [pytest.param(None, marks=pytest.mark.slow), 1])
def test_work_elsewhere_and_waiting_are_costs(judged, work, units, steps):
    result = judged(player("rich", work, steps=steps), player("safe", steps=steps))
    assert outcome(result) == ("SERIOUS_SIGNAL", "NON_PROMOTABLE_COST")
    assert result.summary.cost.unit in units
    if "cpu" in units:
        # The child burns 30 ms of its own clock for each of 40 decisions.
        assert result.bench.pairs["candidate_cpu_seconds"].sum() > 1


def test_time_is_counted_beside_steps_unless_one_unit_is_named(judged):
    assert outcome(judged(player("rich", "burn"))) == ("SERIOUS_SIGNAL", "NON_PROMOTABLE_COST")
    assert outcome(judged(player("rich", "burn"), cost_unit="steps")) == ("SERIOUS_SIGNAL",)


def test_a_count_can_be_the_unit_of_cost(judged):
    result = judged(player("rich", price=0.015), player("safe", price=0.003), cost_unit="dollars")
    assert (result.summary.cost.ratio, result.judgement.tags) == (pytest.approx(5), ("NON_PROMOTABLE_COST",))
    assert "5× the dollars" in result.finding
    assert judged(player("rich"), cost_unit="dollars").verdict == "INCONCLUSIVE"


def test_a_clock_that_reads_zero_gives_no_verdict(judged):
    result = judged(
        player("rich", "stop the clock", steps=None), player("safe", "stop the clock", steps=None)
    )
    assert (result.verdict, result.summary.cost.ratio) == ("INCONCLUSIVE", None)
    assert "could not be measured" in str(result)


def test_lasting_longer_is_no_cost_per_decision(judged, tmp_path):
    from aetherjudge import write_corpus

    write_corpus(tmp_path / "corpora/design", toy_game.snapshots(24), provenance="synthetic", replace=True)
    engines = toy_game.engine("Steady"), toy_game.engine("Greedy"), "toy_game:Duel"
    assert judged(*engines, cost_unit="steps", cost_basis="per_decision").summary.cost.ratio == pytest.approx(
        2
    )
    assert judged(*engines, cost_unit="steps").summary.cost.ratio > 2.5


def test_only_the_same_moves_pass_as_cheaper_without_a_margin(judged):
    dear = player("safe", steps=3)
    assert judged(player("safe"), dear, goal="cheaper", cost_unit="steps").verdict == "SERIOUS_SIGNAL"
    assert judged(player("same"), dear, goal="cheaper", cost_unit="steps").verdict == "INCONCLUSIVE"


@pytest.mark.parametrize("settings", [{"default": "luck"}, {"guards": ("luck",)}, {"higher": {"score": max}}])
def test_measures_that_make_no_sense_are_refused(settings):
    with pytest.raises(InputError, match="measure"):
        Measures(**settings)


def test_aethermancer_counts_deaths_and_the_corruption_of_the_fallen():
    game = Aethermancer()
    first = game.decode(find_corpus("design").snapshots[0].state)
    last = play_out(game, game.world("sampled", 1), EngineSpec("random").build(game, 1), first).final
    before, after = first.view().allies, last.view().allies
    found = read_measures(game, first, last)
    assert found["deaths"] == sum(a.hp > 0 for a in before) - sum(a.hp > 0 for a in after) > 0
    assert found["corruption"] == sum(a.corruption for a in after) - sum(a.corruption for a in before) > 0
