import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import check_estimator

from fsbench import BFS
from fsbench.core.errors import InputError, RunError
from fsbench.engine.loop import Batches
from fsbench.engine.stack import Stack
from fsbench.outcomes.classes import METRICS
from fsbench.selectors.bfs.descent import descend
from fsbench.selectors.bfs.dual import Gram
from fsbench.selectors.bfs.front_ranking import Network, is_pareto_optimal, rank_front
from fsbench.selectors.bfs.front_selector import VALIDATION_PROPORTION
from fsbench.selectors.bfs.network import SparseNetworks
from fsbench.selectors.bfs.selector import Region, enter_region, lower_both, units
from tests.estimators import estimator
from tests.helpers import problem_of, target_of

BFSInit, MooMTL, SglNN, L1NN = map(estimator, ("bfs-init", "moo-mtl", "sgl-nn", "l1-nn"))
METHODS = [BFS, BFSInit, MooMTL, SglNN, L1NN]
SMALL = {"regions": 3, "hidden": (8,), "epochs": 10, "learning_rate": 0.01, "random_state": 0}


def planted(n=80, seed=0):
    """Features 3 and 7 of 20 carry the class."""
    y, X = np.arange(n) % 2, np.random.default_rng(seed).normal(size=(n, 20))
    X[:, [3, 7]] += 2.5 * y[:, None]
    return X, y


def wedge(k, count, margin=0.0):
    a, b = k * np.pi / (2 * count), (k + 1) * np.pi / (2 * count)
    return Region((np.sin(a), -np.cos(a)), (-np.sin(b), np.cos(b)), margin)


@given(st.integers(0, 10_000), st.integers(0, 9))
def test_directions_raise_neither_objective_nor_the_violated_constraint(seed, k):
    rng = np.random.default_rng(seed)
    G, f, u = rng.normal(size=(2, 4)), rng.uniform(0.1, 2, 2), rng.uniform(0.1, 2, 2)
    gram, region = partial(Gram, G[0] @ G[0], G[0] @ G[1], G[1] @ G[1]), wedge(k, 10)
    position = np.arctan2(*(f / u)[::-1]) / (np.pi / 20)
    z = region.lower if position < k else region.upper if position > k + 1 else None

    change = G @ -(lower_both(region, u, "closed", f, gram) @ G) / u
    assert change.max() < 1e-12
    first_change = G @ -(enter_region(region, u, f, gram) @ G) / u
    if z:
        assert z @ change < 1e-12
        assert z @ first_change < 0
    else:
        assert not first_change.any()


def test_a_margin_keeps_networks_off_the_boundary():
    just_inside = (1.0, 0.99)
    assert not wedge(0, 2).violated(just_inside)[0]
    assert wedge(0, 2, margin=0.05).violated(just_inside) == (True, wedge(0, 2).upper)


def test_networks_end_the_first_step_in_or_near_their_regions():
    X, y = planted()
    regions = np.arange(8)
    stack = Stack.of([X.astype(np.float32)] * 8, [target_of(y)] * 8, range(8), torch.device("cpu"))
    networks = SparseNetworks(stack, (16, 16))
    u = units(networks.objectives())
    direction = partial(enter_region, Region.of(networks, regions, 8, 0.0), u)
    descend(networks, direction, Batches(stack, 40, 100), np.full((100, 2), 0.003))
    f1, f2 = networks.objectives()
    position = torch.atan2(f2 / u[1], f1 / u[0]).numpy() / (np.pi / 16)
    assert np.abs(position - (regions + 0.5)).max() < 1


@pytest.mark.parametrize("method", METHODS)
def test_each_method_finds_planted_features_and_predicts(method):
    (X, y), (X_test, y_test) = planted(), planted(200, seed=1)
    names = np.array(["no", "yes"])
    selector = method(k=2, **SMALL | {"epochs": 100}).fit(X, names[y])
    if method is BFS:  # the only public one
        selector = pickle.loads(pickle.dumps(selector))
    assert selector.get_support(indices=True).tolist() == [3, 7]
    assert np.mean(selector.predict(X_test) == names[y_test]) > 0.85

    details = selector.details_
    columns = ["region", "loss", "penalty", "s_score", "pareto", "chosen"]
    for name in columns + [f"validation_{metric}" for metric in METRICS]:
        assert details[f"front_{name}"].shape == (3,)
    assert details["front_importances"].shape == (3, 20)
    assert details["front_importances"].dtype == np.float32
    front = selector._predict(selector._scaler.transform(X_test))
    np.testing.assert_array_equal(front[details["front_chosen"]], [selector.predict_proba(X_test)])


@pytest.mark.parametrize("method", [MooMTL, BFSInit])
def test_unconstrained_baselines_learn_where_fixed_units_leave_them_at_chance(method):
    X, y = make_classification(
        500, 5, n_informative=5, n_redundant=0, n_classes=3, n_clusters_per_class=1, random_state=1
    )
    X = np.hstack([X / X.std(axis=0), np.random.default_rng(1).uniform(-1, 1, (500, 300))])

    def accuracy(**options):
        size = {"regions": 1, "hidden": (30, 30), "epochs": 100, "learning_rate": 0.003}
        fit = method(scale="none", random_state=0, **size, **options).fit(X[:200], y[:200])
        return np.mean(fit.predict(X[200:]) == y[200:])

    assert accuracy() > 0.75
    assert accuracy(balance="fixed") < 0.6


def test_the_stored_loss_is_that_of_the_networks_that_predict():
    problem = problem_of(*planted(), seed=0, validation=planted(20, seed=1))
    (ranking,) = BFS(**SMALL)._rank_all([problem])
    expected = [log_loss(problem.y, probabilities) for probabilities in ranking.predict(problem.X)]
    np.testing.assert_allclose(ranking.details["front_loss"], expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("method", "option"),
    [
        (BFS, {"hidden": (8, 4)}),
        (BFS, {"learning_rate": 0.02}),
        (BFS, {"epochs": 11}),
        (BFS, {"batch_size": 16}),
        (BFS, {"init_share": 0.5}),
        (BFS, {"normalise": "paper"}),
        (BFS, {"normalise": "released"}),
        (BFS, {"margin": 0.6}),
        (BFS, {"spacing": "equal"}),
        (BFS, {"random_state": 1}),
        (SglNN, {"lambda_min": 1e-4}),
        (L1NN, {"lambda_max": 0.1}),
    ],
)
def test_each_option_has_an_effect(method, option):
    fits = (method(**SMALL | change).fit(*planted()) for change in ({}, option))
    assert not np.allclose(*(fit.details_["front_importances"] for fit in fits))


@pytest.mark.parametrize("method", METHODS)
def test_patience_stops_networks_that_no_longer_improve(method):
    erratic = SMALL | {"learning_rate": 1.0, "epochs": 20}
    fits = (method(patience=patience, **erratic).fit(*planted()) for patience in (None, 1))
    assert not np.allclose(*(fit.details_["front_importances"] for fit in fits))


def test_lambdas_are_log_spaced():
    def lambdas(**options):
        return SglNN(**SMALL | options).fit(*planted()).details_["front_lambda"]

    np.testing.assert_allclose(lambdas(lambda_max=1e-2), [1e-6, 1e-4, 1e-2])
    np.testing.assert_allclose(lambdas(lambda_max=1e-2, regions=1), [1e-4])
    with pytest.raises(InputError, match="above lambda_max"):
        lambdas(lambda_min=1.0)


def test_a_fit_does_not_depend_on_the_others_beside_it():
    problems = [problem_of(*planted(seed=seed), seed=seed) for seed in range(3)]
    problems[1] = replace(problems[1], groups=np.arange(80) // 14)  # holds out more rows
    for problem, together in zip(problems, BFS(**SMALL)._rank_all(problems), strict=True):
        np.testing.assert_array_equal(BFS(**SMALL)._rank_all([problem])[0].scores, together.scores)


def test_validation_rows_are_held_out_by_group_unless_given():
    X, y = planted(100)
    X[:, 0] = groups = np.arange(100) // 4
    split = problem_of(X, y, 0, "none", groups).with_validation(VALIDATION_PROPORTION)
    assert (len(split.y), len(split.validation[1])) == (80, 20)
    assert not set(split.X[:, 0]) & set(split.validation[0][:, 0])
    assert split.with_validation(VALIDATION_PROPORTION) is split


def test_one_row_in_each_class_is_enough():
    assert BFS(**SMALL).fit(*planted(2)).details_["front_chosen"].sum() == 1


@pytest.mark.parametrize("solver", ["closed", "cvxopt"])
def test_divergence_is_reported(solver):
    with pytest.raises(RunError, match="non-finite"):
        BFS(**SMALL | {"learning_rate": 1e30, "solver": solver}).fit(*planted())


def test_the_choice_and_the_pool_follow_validation_accuracy():
    """Features 0 to 3 alone classify 8, 8, 6 and 5 of the 8 rows; chance is 4."""
    y = np.arange(8) % 2
    X = np.where(np.arange(8)[:, None] < [8, 8, 6, 5], 1.0, -1.0) * (2 * y[:, None] - 1)

    def reading(feature, size, bias=0.0):
        W = np.zeros((4, 2), dtype=np.float32)
        W[feature] = -size, size
        return Network([W], [np.full((1, 2), bias)], loss=1.0, penalty=1.0)

    networks = [reading(0, 1, bias=1), reading(1, 2), reading(2, 3), reading(3, 4), reading(0, 0)]
    problem = problem_of(X, y, 0, "none", validation=(X, y))
    pooled = rank_front(networks, problem, {}, pool=True)
    assert pooled.details["front_chosen"].tolist() == [False, True, False, False, False]
    assert pooled.details["front_s_score"].tolist() == [0.6, 0.8, 0.8, 0.8, 1.0]
    assert pooled.details["front_importances"].sum(axis=1).tolist() == [2, 4, 6, 8, 0]
    assert pooled.scores.tolist() == [1, 1, 1, 0]
    assert rank_front(networks, problem, {}, pool=False).scores.tolist() == [0, 1, 0, 0]
    assert rank_front(networks[4:], problem, {}, pool=True).scores.tolist() == [0, 0, 0, 0]


def test_without_pooling_the_chosen_network_ranks_alone():
    selector = SglNN(pool=False, **SMALL).fit(*planted())
    (chosen,) = selector.details_["front_importances"][selector.details_["front_chosen"]]
    np.testing.assert_allclose(selector.feature_importances_, chosen / chosen.sum(), rtol=1e-5)


def test_pareto_optimal_points_are_those_that_none_beats():
    points = np.array([(1, 5), (2, 2), (2, 2), (2, 3), (5, 1), (6, 6)])
    assert is_pareto_optimal(points).tolist() == [True, True, True, False, True, False]


def test_bfs_is_a_scikit_learn_estimator():
    check_estimator(BFS(k=1, regions=2, hidden=(4,), epochs=2), on_skip=None)
