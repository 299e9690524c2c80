"""Random forest importances."""

from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from fsbench.core.parameters import Count
from fsbench.selectors.base import Selector
from fsbench.selectors.classical.anova import anova_f
from fsbench.selectors.problem import Problem, Ranking


class Forest(Selector):
    """Each feature's mean decrease of Gini impurity in a random forest.

    Features that no tree uses score 0 and follow by ANOVA F.
    """

    trees: Count | None = None

    citation = "Breiman, Random Forests (2001)"

    def _shape_rules(self, n: int, d: int, n_classes: int) -> dict[str, Any]:
        # A tree on many rows has many splits, so fewer trees see every feature.
        return {"trees": 500 if n < 2000 else 200}

    def _rank(self, problem: Problem) -> Ranking:
        forest = RandomForestClassifier(self.trees, n_jobs=1, random_state=problem.seed)
        scores = forest.fit(np.asfortranarray(problem.X), problem.y).feature_importances_
        return Ranking(scores, anova_f(problem.X, problem.y), chosen=int(np.count_nonzero(scores)))
