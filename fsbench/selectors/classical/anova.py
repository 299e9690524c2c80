"""The one-line baseline that every other selector has to beat."""

import warnings

import numpy as np
from sklearn.feature_selection import f_classif

from fsbench.selectors.base import Selector
from fsbench.selectors.problem import Problem, Ranking


def anova_f(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each column's F: finite, 0 for a constant column, and huge for one without scatter."""
    with warnings.catch_warnings(action="ignore"):
        F, _ = f_classif(X.astype(np.float64), y)
    # Rounding can leave a perfect separator's scatter at zero or just under it.
    largest = 1e12
    return np.where(np.ptp(X, axis=0) == 0, 0, np.where(F < -1, largest, np.nan_to_num(F))).clip(
        0, largest
    )


class Anova(Selector):
    """Each feature's ANOVA F: its variance between the classes over that within them."""

    def _rank(self, problem: Problem) -> Ranking:
        return Ranking(anova_f(problem.X, problem.y))
