import numpy as np
import polars as pl
import pytest

from aetherjudge.bench.summary import summarize
from aetherjudge.judge.verdict import Judgement
from aetherjudge.study.calibration import simulate as simulation
from aetherjudge.study.calibration.model import Model
from aetherjudge.study.calibration.simulate import Case, cases, simulate, simulated_run
from aetherjudge.study.paired.evidence import run_of

FIXED_RATE = Model(defeat_rate=(0.4, 0.4))


def draw(model, combats, seeds=8):
    rng = np.random.default_rng(0)
    return model.play(model.matchup(model.combats(combats, rng), rng), seeds, rng)


@pytest.mark.parametrize("case", cases(FIXED_RATE), ids=lambda case: case.name)
def test_each_case_saves_the_share_of_defeats_that_it_claims(case):
    pairs = draw(case.model, 60_000, seeds=2)
    baseline, candidate = pairs.baseline_defeated.mean(), pairs.candidate_defeated.mean()
    assert baseline == pytest.approx(0.4, abs=0.006)
    assert 1 - candidate / baseline == pytest.approx(case.model.gain, abs=0.008)
    assert (case.model.gain > 0) == (case.family == "gain")


@pytest.mark.parametrize("correlation", [0, 0.3, 0.6])
def test_decided_pairs_of_a_combat_correlate_as_stated(correlation):
    pairs = draw(Model(correlation=correlation), 8000)
    decided = np.bincount(pairs.cluster, pairs.strict != 0)
    agreement = (pairs.totals("strict_wins") ** 2 - decided).sum() / (decided * (decided - 1)).sum()
    assert agreement == pytest.approx(correlation, abs=0.02)
    assert set(np.bincount(pairs.cluster) / 8) == set(range(3, 16))


@pytest.mark.parametrize("measure", ["strict_wins", "defeats_saved"])
def test_the_ladder_is_given_what_a_real_summary_would_give_it(measure):
    pairs = draw(Model(gain=0.09), 32)
    frame = pl.DataFrame(vars(pairs) | {"raw": pairs.strict})
    real, ours = run_of(frame, summarize(frame, measure), "here", ()), simulated_run(pairs, measure)

    def figures(run):
        clusters = sorted(zip(run.signal.totals, run.signal.rows, strict=True))
        return (
            run.signal.measure,
            clusters,
            run.decided,
            run.trigger_net,
            run.baseline_defeats,
            run.defeats_delta,
        )

    assert figures(ours) == figures(real)


def test_a_case_repeats_with_its_seed_and_changes_with_another():
    case = Case("small", "gain", Model(gain=0.05))
    assert simulate(case, 30, 0, 0.05) == simulate(case, 30, 0, 0.05) != simulate(case, 30, 1, 0.05)


def test_the_sign_test_is_fooled_by_correlation_and_the_cluster_test_is_not():
    found = simulate(Case("tied", "equal", Model(correlation=0.9, snapshots=(15, 15))), 200, 0, 0.05)
    assert found.cluster_test < 18 < 30 < found.sign_test


def test_picking_the_best_flatters_only_the_design_corpus():
    found = simulate(Case("picked", "equal", Model(), candidates=20), 60, 0, 0.05)
    assert found.sign_test_on_design > 40
    assert found.verdicts["standard"].get("OK", 0) < 9


@pytest.mark.parametrize(("halving", "told"), [(True, [0, 1, 2]), (False, [0, 0, 0])])
@pytest.mark.parametrize("ending", ["OK", "REJECT"])
def test_replays_use_new_corpora_until_one_is_final(monkeypatch, halving, told, ending):
    seen = []

    def ladder(evidence, criteria):
        seen.append(evidence)
        return Judgement("INCONCLUSIVE" if len(seen) % 3 else ending, (), (), ())

    monkeypatch.setattr(simulation, "judge", ladder)
    found = simulate(Case("again", "replays", Model(), replays=4, halving=halving), 1, 0, 0.05)
    assert [each.earlier_looks for each in seen] == told * 2
    played = [each.reference.independent.signal.totals.tolist() for each in seen[:3]]
    assert len(set(map(tuple, played))) == 3
    pooled = [[totals.tolist() for totals in each.earlier_totals("defeats_saved")] for each in seen[:3]]
    assert pooled == [played[:earlier] for earlier in told]
    assert found.verdicts["standard"] == {ending: 1}
    assert found.promoted_at["standard"] == [0, 0, ending == "OK", 0]
