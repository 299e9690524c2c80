"""Minimum redundancy, maximum relevance."""

from typing import Literal

import numpy as np

from fsbench.core.seeds import generator
from fsbench.prepare.scaling import Scaler
from fsbench.selectors.base import Selector
from fsbench.selectors.classical.anova import anova_f
from fsbench.selectors.problem import Problem, Ranking

SMALLEST_CORRELATION = 0.001


class MRMR(Selector):
    """Greedily adds the feature with the most relevance for its redundancy.

    Relevance is ANOVA F. Redundancy R is the mean |Pearson r| with the features chosen so far. The
    next feature has the largest F / R (criterion="quotient") or F − R ("difference").
    """

    criterion: Literal["quotient", "difference"] = "quotient"

    ranking = "prefix"
    has_scores = False
    citation = (
        "Ding and Peng, Minimum Redundancy Feature Selection from Microarray Gene Expression Data "
        "(2005)"
    )

    def _rank(self, problem: Problem) -> Ranking:
        assert isinstance(self.k, int)
        n, d = problem.X.shape
        # Shuffled, so that argmax does not give ties to the first column.
        columns = generator(problem.seed, "mrmr").permutation(d)
        columns = columns[~problem.scaler.is_constant[columns]]
        F = anova_f(problem.X, problem.y)[columns]
        Z = Scaler.fit(problem.X).transform(problem.X).T[columns]
        combine = np.divide if self.criterion == "quotient" else np.subtract
        scores, chosen = np.full(d, np.nan), min(self.k, len(columns))
        merit, correlations, is_taken = F, np.zeros_like(F), np.zeros(len(F), dtype=bool)
        for count in range(1, chosen + 1):
            best = np.where(is_taken, -np.inf, merit).argmax()
            is_taken[best], scores[columns[best]] = True, -count
            correlations += np.abs(Z @ Z[best] / n).clip(SMALLEST_CORRELATION)
            merit = combine(F, correlations / count)
        return Ranking(scores, chosen=chosen)
