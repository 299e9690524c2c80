import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV

from fsbench.outcomes.leave_one_out import PENALTIES_TRIED, STRONGEST
from fsbench.pipeline.predictors.base import TrainingSet
from fsbench.pipeline.predictors.linear import Linear
from tests.engine.test_heads import plain_loss
from tests.helpers import cohort_of, planted, target_of

WIDTHS = [20, 150]


@pytest.mark.parametrize("d", WIDTHS)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_logistic_regression_is_scikit_learns(d, n_classes):
    X, y = planted(90, d, n_classes, shift=1)
    X, y = (part[(y > 0) | (np.arange(90) < 40)] for part in (X, y))
    oracle = LogisticRegression(C=0.5, class_weight="balanced", tol=1e-10, max_iter=999).fit(X, y)
    ours = Linear(penalty=2).fit(TrainingSet(X, target_of(y), 0)).scores(X)[0]
    np.testing.assert_allclose(ours, oracle.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize("d", WIDTHS)
def test_ridge_regression_is_scikit_learns(d):
    X, y = cohort_of("continuous", d=d)
    ours = Linear(penalty=2).fit(TrainingSet(X, target_of(y), 0)).linear_predictor(X)[:, 0]
    np.testing.assert_allclose(ours, Ridge(2).fit(X, y).predict(X), atol=1e-5)


@pytest.mark.parametrize("d", WIDTHS)
def test_the_cox_fit_is_where_the_plain_likelihood_is_flat(d):
    X, y = cohort_of("survival", d=d)
    assert len(set(y["time"])) < len(y) / 2
    w = torch.tensor(
        Linear(penalty=2).fit(TrainingSet(X, target_of(y), 0)).weights, requires_grad=True
    )
    (len(y) * plain_loss(y, torch.tensor(X) @ w) + w.square().sum()).backward()
    assert w.grad.abs().max() < 1e-3 < w.abs().max()


def test_the_cox_fit_is_scikit_survivals():
    oracle = pytest.importorskip("sksurv.linear_model").CoxPHSurvivalAnalysis(alpha=2)
    X, y = cohort_of("survival", d=20)
    ours = Linear(penalty=2).fit(TrainingSet(X, target_of(y), 0)).weights[:, 0]
    np.testing.assert_allclose(ours, oracle.fit(X, y).coef_, atol=1e-4)


def test_a_far_new_row_is_clipped_to_half_a_range_beyond_the_training_rows():
    X, y = cohort_of("continuous")
    fit = Linear().fit(TrainingSet(X, target_of(y), 0))
    edge = X.max(axis=0) + np.ptp(X, axis=0) / 2
    assert fit.linear_predictor(np.full((1, 60), 1e9))[0] == pytest.approx(
        edge @ fit.weights + fit.intercept
    )


def trait(seed, n, d, explained):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    signal = X[:, :10].sum(axis=1) * np.sqrt(explained / 10)
    return X, signal + rng.normal(size=n) * np.sqrt(1 - explained)


@pytest.mark.parametrize("d", WIDTHS)
def test_a_measurements_penalty_is_that_of_scikit_learns_leave_one_out(d):
    places = []
    for seed in range(6):
        X, y = trait(seed, 80, d, explained=0.3)
        largest = np.linalg.norm(X - X.mean(axis=0), 2) ** 2
        tried = np.geomspace(0.3 * d, STRONGEST * largest, PENALTIES_TRIED)
        oracle = RidgeCV(tried).fit(X, y)
        ours = Linear().fit(TrainingSet(X, target_of(y), 0))
        assert ours.penalty == pytest.approx(oracle.alpha_)
        np.testing.assert_allclose(ours.linear_predictor(X)[:, 0], oracle.predict(X), atol=1e-5)
        places.append(np.searchsorted(tried, oracle.alpha_))
    assert any(0 < place < PENALTIES_TRIED - 1 for place in places)


def test_noise_is_not_overfitted_even_where_a_covariate_explains_the_rest():
    losses = []
    for seed in range(10):
        X, noise = trait(seed, 400, 21, explained=0)
        y = noise + 3 * X[:, -1]
        fit = Linear().fit(TrainingSet(X[:80], target_of(y[:80]), 0, covariates=1))
        losses.append(
            np.square(fit.linear_predictor(X[80:])[:, 0] - y[80:]).mean() / noise[80:].var() - 1
        )
    assert np.mean(losses) < 0.08  # the rule's penalty alone loses a quarter


def test_a_trait_without_noise_keeps_the_rules_penalty():
    X, y = trait(0, 80, 20, explained=1)
    assert Linear().fit(TrainingSet(X, target_of(y), 0)).penalty == pytest.approx(6)
