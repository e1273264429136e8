import numpy as np
import polars as pl
import pytest

from aetherjudge.aethermancer.audits.association import associations
from aetherjudge.study.audits.audit import audit_finding

NAMES = [f"x{number}" for number in range(8)]


def noise(rng, combats, repeats=1):
    """Features and wins are drawn once for each combat, and have nothing to do with each other."""
    columns = {name: rng.normal(size=combats) for name in NAMES}
    frame = pl.DataFrame({"combat": range(combats), "win": rng.random(combats) < 0.3, **columns})
    return pl.concat([frame] * repeats)


def test_many_features_of_repeated_rows_seldom_give_a_false_lead(monkeypatch):
    # statsmodels collects garbage in every adjustment, which would be nearly all of this test's time.
    monkeypatch.setattr("gc.collect", lambda: 0)
    rng = np.random.default_rng(0)
    leads = sum(associations(noise(rng, 24, 5), NAMES, "win")[0].p_adjusted <= 0.05 for _ in range(60))
    assert leads <= 7


def test_repeating_rows_within_their_combat_adds_no_evidence():
    once = noise(np.random.default_rng(1), 30).with_columns(pl.col("x0") + pl.col("win") * 2)
    first, again = (associations(each, NAMES, "win")[0] for each in (once, pl.concat([once] * 6)))
    assert (first.name, again.name) == ("x0", "x0")
    assert (again.p_adjusted, again.auc.low) == pytest.approx((first.p_adjusted, first.auc.low))
    assert first.p_adjusted == pytest.approx(len(NAMES) * associations(once, ["x0"], "win")[0].p_adjusted)


@pytest.mark.parametrize(("combats", "tag"), [(12, "MAP"), (200, "EXONERATE")])
def test_finding_no_feature_exonerates_only_with_enough_combats(combats, tag):
    finding = audit_finding("features", noise(np.random.default_rng(2), combats))
    assert (finding.figures["predictive"], finding.tag) == (0, tag)
