import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from fsbench.selectors.linear.linear_svm import fit_svm
from fsbench.selectors.linear.sparse_linear import SparseLinear
from tests.helpers import target_of


@pytest.mark.parametrize(("n", "d"), [(120, 10), (20, 50)])
@pytest.mark.parametrize("start", [0.0, 3.0])
def test_svm_weights_are_liblinears_from_any_start(n, d, start):
    X, y = make_classification(n, d, n_informative=5, n_classes=3, random_state=0)
    oracle = LinearSVC(C=0.5, dual=False, fit_intercept=False, tol=1e-12).fit(X, y)
    signs = np.where(y == np.arange(3)[:, None], 1.0, -1.0)
    np.testing.assert_allclose(
        fit_svm(X, signs, 0.5, np.full((3, d), start)), oracle.coef_, atol=1e-5
    )


def test_sparse_logistic_weights_are_sagas_along_a_path():
    X, y = make_classification(60, 20, n_informative=5, n_classes=3, shift=0.5, random_state=0)
    model = SparseLinear(X, target_of(y))
    assert not model.solve(1.001 * model.largest_penalty, 1e-6).any()
    for proportion in (0.99, 0.3, 0.1):
        penalty = proportion * model.largest_penalty
        oracle = LogisticRegression(
            C=1 / (60 * penalty),
            l1_ratio=1,
            solver="saga",
            tol=1e-9,
            max_iter=10**5,
            random_state=0,
        ).fit(X, y)
        assert 0 < np.count_nonzero(oracle.coef_) < 60
        np.testing.assert_allclose(model.solve(penalty, 1e-6), oracle.coef_, atol=1e-4)
