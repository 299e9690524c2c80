"""Backward elimination by ridge weights."""

import numpy as np
from scipy.linalg import solve

from fsbench.core.parameters import Count, Positive
from fsbench.selectors.base import Selector
from fsbench.selectors.problem import Problem, Ranking

LAST_FEATURES = 5


class RidgeRFE(Selector):
    """Ridge regression on the one-hot labels, dropping the weakest features round by round.

    With m features alive, W minimises ‖Y − X W‖² + penalty · m · ‖W‖², and those with the least
    ‖W_j‖ go, so that m falls geometrically to 5. A feature ranks by how long it lasted.
    """

    penalty: Positive = 3.0
    rounds: Count = 60

    has_scores = False

    def _rank(self, problem: Problem) -> Ranking:
        n, d, n_classes = problem.shape
        X = problem.X - problem.X.mean(axis=0, dtype=np.float64)
        Y = np.eye(n_classes)[problem.y]
        Y -= Y.mean(axis=0)
        gram, moments = X.T @ X if d <= n else None, X.T @ Y
        counts = np.geomspace(d, min(d, LAST_FEATURES), self.rounds + 1).round().astype(int)
        alive, places = np.arange(d), np.zeros(d)
        for m in np.unique(counts)[::-1]:
            alive = alive[:m]
            if m > n:  # the dual is smaller
                living = X[:, alive]
                W = living.T @ self._ridge(living @ living.T, Y, m)
            else:
                products = (
                    X[:, alive].T @ X[:, alive] if gram is None else gram[np.ix_(alive, alive)]
                )
                W = self._ridge(products, moments[alive], m)
            alive = alive[np.argsort(-np.linalg.norm(W, axis=1), kind="stable")]
            places[alive] = np.arange(m)
        return Ranking(d - places)

    def _ridge(self, products: np.ndarray, right: np.ndarray, m: int) -> np.ndarray:
        return solve(products + self.penalty * m * np.eye(len(products)), right, assume_a="pos")
