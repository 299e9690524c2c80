import warnings

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from fsbench.core.errors import FsbenchWarning, RunError
from fsbench.engine.optimisers import momentum_step
from fsbench.engine.stack import Stack
from fsbench.engine.stopping import Patience
from fsbench.selectors.lassonet.network import SkipNetwork
from fsbench.selectors.lassonet.selector import _with_rows_to_stop_on
from tests.estimators import estimator
from tests.helpers import problem_of

LassoNet = estimator("lassonet")
QUICK = {"hidden": 8, "learning_rate": 0.02, "epochs": 60, "path_multiplier": 1.5, "path_epochs": 5}


def planted(n=60, d=20):
    X, y = np.random.default_rng(0).normal(size=(n, d)), np.arange(n) % 2
    X[:, 3] += 4 * y
    return X, y


def network():
    X = torch.randn(1, 12, 7, generator=torch.Generator().manual_seed(0))
    stack = Stack(X, torch.arange(12)[None] % 3, 3, [0])
    return stack, SkipNetwork(stack, (5, 4), hierarchy=2.0)


def test_steps_are_those_of_autograd_and_torchs_sgd():
    stack, net = network()
    V, b, W2, W3, b2, b3 = theirs = [p[0].clone().requires_grad_() for p in net.params]
    step, sgd = (
        momentum_step(net.params, net.grads, 0.1),
        torch.optim.SGD(theirs, 0.1, momentum=0.9),
    )
    x = stack.X[0]
    for _ in range(4):
        logits = x @ V[:, 5:] + ((x @ V[:, :5] + b).relu() @ W2 + b2).relu() @ W3 + b3
        sgd.zero_grad()
        cross_entropy(logits, stack.y[0]).backward()
        net.backward(stack.X, stack.targets())
        step()
        sgd.step()
    for found, expected in zip(net.params, theirs, strict=True):
        torch.testing.assert_close(found[0], expected.detach())


def test_a_proximal_step_lowers_each_mass_by_t():
    _, net = network()
    before = net.masses()
    t = before.median().reshape(1) + 0.01
    net.shrink(t)
    torch.testing.assert_close(net.masses(), (before - t).clamp(min=0))


def test_patience_counts_epochs_since_a_fall_of_one_percent():
    patience = Patience(torch.ones(2), patience=2, most_epochs=4, progress=0.99)
    objectives = torch.tensor([[0.9, 0.9], [0.895, 0.8], [0.892, 0.7], [0.5, 0.6]])
    stops = [patience.has_run_out(objective).tolist() for objective in objectives]
    assert stops == [[False, False], [False, False], [True, False], [True, True]]


def test_an_interaction_outlives_the_noise():
    X = np.random.default_rng(0).normal(size=(200, 8))
    with warnings.catch_warnings(action="error"):
        fitted = LassoNet(2, **QUICK, random_state=0).fit(X, X[:, 2] * X[:, 5] > 0)
    assert fitted.get_support(indices=True).tolist() == [2, 5]


def test_scores_are_the_penalties_of_a_geometric_path_that_runs_from_all_features_to_none():
    fitted = LassoNet(1, **QUICK, random_state=0).fit(*planted())
    penalties, alive = fitted.details_["penalties"], fitted.details_["alive"]
    np.testing.assert_allclose(penalties[1:] / penalties[:-1], 1.5)
    assert (alive[0], alive[-1], fitted.order_[0]) == (20, 0, 3)
    assert alive.tolist() == [(fitted.feature_importances_ > p).sum() for p in penalties]


def test_a_model_stops_and_moves_on_by_its_own_patience_whatever_its_neighbours():
    X, y = planted()
    labels = (y, np.arange(60) // 30)  # the second is noise, and stops sooner
    problems = [problem_of(X[10:50], c[10:50], 1, validation=(X[50:], c[50:])) for c in labels]
    selector = LassoNet(**QUICK, patience=3, path_patience=2, batch_size=16)
    for problem, stacked in zip(problems, selector._rank_all(problems), strict=True):
        (alone,) = selector._rank_all([problem])
        np.testing.assert_allclose(stacked.scores, alone.scores, rtol=1e-4)
        np.testing.assert_allclose(stacked.tiebreak, alone.tiebreak, atol=1e-5)


def test_a_tenth_of_the_rows_is_held_out_only_where_there_are_many():
    few, many = (_with_rows_to_stop_on(problem_of(*planted(n), 0)) for n in (60, 600))
    assert few.validation is None
    assert (len(many.y), len(many.validation[1])) == (540, 60)


def test_a_network_that_barely_moved_is_reported():
    settings = QUICK | {"learning_rate": 1e-7, "path_learning_rate": 1e-7, "epochs": 1}
    with pytest.warns(FsbenchWarning, match="barely left"):
        LassoNet(**settings, random_state=0).fit(*planted(d=100))


def test_a_first_penalty_that_kills_most_features_is_reported():
    with pytest.warns(FsbenchWarning, match="lower start_penalty"):
        LassoNet(**QUICK, start_penalty=1e6, random_state=0).fit(*planted())


def test_a_path_that_diverges_raises():
    with pytest.raises(RunError, match="non-finite"):
        LassoNet(**QUICK, path_learning_rate=1e30, random_state=0).fit(*planted())


def test_the_default_path_of_a_regression_does_not_diverge_on_correlated_features():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 1)) + 0.3 * rng.normal(size=(60, 1500))
    X[:, 3] = rng.normal(size=60)
    y = 3 * X[:, 3] + X[:, 0]
    selector = LassoNet(5, hidden=8, path_multiplier=2, path_epochs=30, outcome="continuous").fit(
        X, y
    )
    assert 3 in selector.get_support(indices=True)
