"""Logistic, ridge or Cox regression, with a penalty that a rule sets.

Tuned on the rows that chose the features, the penalty would come out too small. So those rows may
only raise it, which they do for a continuous outcome that the features say little about.
"""

from dataclasses import dataclass

import numpy as np

from fsbench.core.matrices import Matrix, is_sparse
from fsbench.core.parameters import Positive
from fsbench.outcomes.base import Outcome
from fsbench.outcomes.ridge import fit_ridge
from fsbench.pipeline.predictors.base import Model, Predictor, TrainingSet

COVARIATE_PENALTY = 0.1  # they were not selected, so they need little shrinking
MARGIN = 0.5  # of an input's training range; with none, no prediction could be a new extreme


@dataclass(frozen=True)
class LinearModel(Model):
    """A fitted linear model. It clips its inputs, or one outlier could ruin a prediction."""

    outcome: Outcome
    weights: np.ndarray  # (inputs, outputs)
    intercept: np.ndarray
    limits: np.ndarray | None  # (2, inputs); a sparse table has none
    penalty: float | None = None  # on the features; a model that was read from a file has none

    precision = np.float64

    def linear_predictor(self, X: Matrix) -> np.ndarray:
        inside = X if self.limits is None else X.clip(*self.limits)
        return inside @ self.weights + self.intercept

    def scores(self, X: Matrix) -> np.ndarray:
        return self.outcome.link(self.linear_predictor(X))[None]


@dataclass(frozen=True)
class Linear(Predictor):
    """Minimises the negative log-likelihood + ½ penalty ‖w‖². Every class weighs the same."""

    penalty: Positive | None = None
    balanced: bool = True

    about = "a linear model with a ridge penalty (logistic, least-squares or Cox, by the outcome)"

    def penalty_for(self, outcome: Outcome, features: int) -> float:
        rule = outcome.shrinkage
        return self.penalty or rule.factor * max(features, 1) ** rule.power

    def fit(self, rows: TrainingSet) -> LinearModel:
        X, outcome = rows.X, rows.target.outcome
        features = X.shape[1] - rows.covariates
        penalty = self.penalty_for(outcome, features)
        if self.penalty is None and not is_sparse(X):
            penalty = outcome.penalty(rows.target.values, X[:, :features], X[:, features:], penalty)
        penalties = np.full(X.shape[1], penalty)
        penalties[features:] = COVARIATE_PENALTY
        row_weights = outcome.balancing_weights(rows.target.values) if self.balanced else None
        weights, intercept = fit_ridge(X, rows.target, penalties, row_weights)
        if is_sparse(X):
            return LinearModel(outcome, weights, intercept, None, penalty)
        margin = MARGIN * np.ptp(X, axis=0)
        limits = np.array([X.min(axis=0) - margin, X.max(axis=0) + margin], np.float64)
        return LinearModel(outcome, weights, intercept, limits, penalty)
