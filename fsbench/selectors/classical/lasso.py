"""The path of L1-penalised logistic regression."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from fsbench.core.parameters import Count, Positive
from fsbench.selectors.base import Selector
from fsbench.selectors.classical.anova import anova_f
from fsbench.selectors.classical.sparse_logistic import SparseLogistic
from fsbench.selectors.problem import Problem, Ranking


class LassoPath(Selector):
    """The order in which features enter a logistic regression as its L1 penalty falls.

    The loss is the mean cross-entropy of softmax(x W + b), plus λ ‖W‖₁. λ takes `steps` geometric
    steps, from the smallest value that keeps W at zero down to `depth` times that. A feature's
    score is the first λ at which it has a weight, and ‖W_j‖₂ there orders the ties. Features that
    never enter score 0 and follow by ANOVA F. Each λ is solved until the optimality conditions
    hold to `tolerance` × λ.
    """

    steps: Count | None = None
    depth: Annotated[float, Field(gt=0, lt=1)] | None = None
    tolerance: Positive = 0.01

    citation = "Tibshirani, Regression Shrinkage and Selection via the Lasso (1996)"

    def _shape_rules(self, n: int, d: int, n_classes: int) -> dict[str, Any]:
        # With many rows the end of a deep path is slow, and only orders the weakest features.
        return {"steps": 60, "depth": 0.001} if n < 2000 else {"steps": 40, "depth": 0.01}

    def _rank(self, problem: Problem) -> Ranking:
        assert self.steps and self.depth  # noqa: PT018
        entry, tiebreak = np.zeros(problem.X.shape[1]), anova_f(problem.X, problem.y)
        model = SparseLogistic(problem.X, problem.y)
        largest = model.largest_penalty
        for penalty in largest * np.geomspace(1, self.depth, self.steps + 1)[1:]:
            if largest == 0 or (problem.scaler.is_constant | (entry > 0)).all():
                break
            norms = np.linalg.norm(model.solve(penalty, self.tolerance), axis=0)
            is_new = (norms > 0) & (entry == 0)
            entry[is_new], tiebreak[is_new] = penalty, norms[is_new]
        return Ranking(entry, tiebreak, chosen=int(np.count_nonzero(entry)))
