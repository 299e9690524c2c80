import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LogisticRegression

from fsbench.analysis import ratings
from fsbench.analysis.ratings import POINTS, Ratings, strengths, win_rates


def games(skills, sets, seed=0):
    rng, everyone = np.random.default_rng(seed), np.ones(len(skills), bool)
    merits = np.array(skills)[:, None] + rng.normal(size=(sets, len(skills), 6))
    return np.array([win_rates(each, everyone) for each in merits])


def test_a_tie_counts_half_and_a_failure_loses_and_an_absentee_does_not_play():
    merits = np.array([[1, 2], [1, 3], [np.nan, np.nan], [9, 9]])
    proportions = win_rates(merits, np.array([True, True, True, False]))
    assert [proportions[0, 1], proportions[1, 0], proportions[0, 2], proportions[2, 0]] == [
        0.25,
        0.75,
        1,
        0,
    ]
    assert proportions[3].sum() == proportions[:, 3].sum() == 0


def test_strengths_are_a_logistic_regression_on_the_pairs(monkeypatch):
    monkeypatch.setattr(ratings, "DRAWN_GAMES", 0)
    wins = games([0, 0.5, 1, -1], 5).sum(axis=0)
    winners, losers = np.nonzero(1 - np.eye(4))
    X, weights = np.eye(4)[winners] - np.eye(4)[losers], wins[winners, losers]
    model = LogisticRegression(C=1e9, fit_intercept=False, tol=1e-10)
    model.fit(np.vstack([X, -X]), np.repeat([1, 0], len(X)), np.tile(weights, 2))
    np.testing.assert_allclose(strengths(wins), model.coef_[0] - model.coef_.mean(), atol=1e-5)


def test_with_two_selectors_the_error_is_that_of_a_mean_share_of_wins(monkeypatch):
    monkeypatch.setattr(ratings, "DRAWN_GAMES", 0)
    wins = games([0.4, 0], 200)
    proportion, lead = wins[:, 0, 1].mean(), Ratings(wins).lead(0, 1)
    assert lead.value == pytest.approx(400 * np.log10(proportion / (1 - proportion)))
    by_the_delta_method = POINTS * stats.sem(wins[:, 0, 1]) / (proportion * (1 - proportion))
    assert lead.error == pytest.approx(by_the_delta_method, rel=0.01)


@given(st.integers(0, 999), st.floats(0, 1.5), st.integers(1, 30))
def test_an_interval_excludes_zero_just_where_its_test_rejects(seed, skill, tests):
    lead = Ratings(games([skill, 0, 0.2], 12, seed)).lead(0, 1, tests)
    assert (lead.p < 0.05) == (lead.low > 0 or lead.high < 0)


def test_equal_selectors_are_told_apart_at_about_the_stated_rate():
    found = [Ratings(games([0, 0, 1], 12, seed)).lead(0, 1).p < 0.05 for seed in range(200)]
    assert 3 <= sum(found) <= 17


def test_a_newcomer_changes_no_other_strength_and_a_twin_gets_its_twins():
    wins = games([0, 0.5, 1, -1], 5).sum(axis=0)
    with_twin = wins[np.ix_([0, 1, 2, 3, 1], [0, 1, 2, 3, 1])]
    found = strengths(with_twin, np.arange(5) < 4)
    np.testing.assert_allclose(found, strengths(wins)[[0, 1, 2, 3, 1]], atol=1e-9)


@pytest.mark.parametrize("tests", [1, 2, 28])
def test_there_is_an_interval_only_where_a_sign_test_could_reject(tests):
    for sources in range(1, 13):
        p = 1 - (1 - stats.binomtest(sources, sources).pvalue) ** tests
        assert np.isfinite(Ratings(games([0.3, 0, 0], sources)).lead(0, 1, tests).low) == (p < 0.05)
