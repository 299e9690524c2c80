"""Recursive feature elimination with a linear support vector machine."""

from typing import ClassVar

import numpy as np

from fsbench.core.parameters import CountOrZero, Positive, Proportion
from fsbench.core.seeds import generator
from fsbench.selectors.base import Selector
from fsbench.selectors.linear.linear_svm import fit_svm
from fsbench.selectors.problem import Problem, Ranking


class SvmRFE(Selector):
    """Fits a linear SVM, drops the features with the smallest weights, and repeats.

    Each round drops the proportion `step` of the features left, by Σ_c w_cj², and a single one once
    only `singly` are left. The last feature dropped ranks first. The SVM is that of scikit-learn's
    `LinearSVC` with C = `cost`: squared hinge loss, one class against the rest.
    """

    cost: Positive = 1.0
    step: Proportion = 0.1
    singly: CountOrZero = 100

    has_scores, outcomes = False, ("classes",)
    citation = (
        "Guyon, Weston, Barnhill and Vapnik, Gene Selection for Cancer Classification using "
        "Support Vector Machines (2002)"
    )
    grid: ClassVar = {"cost": (0.0001, 0.001, 0.01, 0.1, 10.0)}

    def _rank(self, problem: Problem) -> Ranking:
        n, d, C = problem.shape
        signs = np.where(problem.y == np.arange(C)[:, None], 1.0, -1.0)
        if C == 2:  # the two machines would mirror each other
            signs = signs[1:]
        # Shuffled, so that equal weights do not fall in column order.
        left = generator(problem.seed, "svm-rfe").permutation(d)
        left = left[~problem.scaler.is_constant[left]]
        X = np.column_stack([problem.X[:, left], np.ones(n)])  # the last weight is the intercept
        W, scores = np.zeros((len(signs), X.shape[1])), np.full(d, np.nan)
        while len(left):
            W = fit_svm(X, signs, self.cost, W)
            order = np.argsort(-np.square(W[:, :-1]).sum(axis=0), kind="stable")
            scores[left[order]] = -np.arange(len(left))
            kept = min(max(round((1 - self.step) * len(left)), self.singly), len(left) - 1)
            left, columns = left[order[:kept]], np.append(order[:kept], -1)
            X, W = X.take(columns, axis=1), W[:, columns]
        return Ranking(scores)
