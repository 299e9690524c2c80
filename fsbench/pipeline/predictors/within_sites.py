"""The linear predictor, for training rows that come from several cohorts or batches."""

from dataclasses import dataclass, field, replace

import numpy as np

from fsbench.core.matrices import is_sparse
from fsbench.numerics.scaling import standardised
from fsbench.numerics.sites import indicators
from fsbench.outcomes.target import Target
from fsbench.pipeline.predictors.base import Predictor, TrainingSet
from fsbench.pipeline.predictors.linear import Linear, LinearModel


@dataclass(frozen=True, eq=False)
class LinearWithinSites(Linear):
    """Fits the weights with an intercept for each site, so that no weight is about the sites.

    A new sample belongs to none of them, so the model then gets one level of its own, which is
    fitted on all rows with the weights held fixed.
    """

    sites: np.ndarray = field(kw_only=True)  # of the training rows

    def fit(self, rows: TrainingSet) -> LinearModel:
        if is_sparse(rows.X):  # only the yardstick of all features is, and no panel
            return super().fit(rows)
        levels, inputs = standardised(indicators(self.sites)), rows.X.shape[1]
        X = np.hstack([rows.X, levels.astype(rows.X.dtype)])
        model = super().fit(replace(rows, X=X, covariates=rows.covariates + levels.shape[1]))
        assert model.limits is not None
        weights = model.weights[:inputs]
        level = self._level(rows.X @ weights, rows.target)
        return replace(model, weights=weights, intercept=level, limits=model.limits[:, :inputs])

    def _level(self, eta: np.ndarray, target: Target) -> np.ndarray:
        """Return the intercepts with which this linear predictor fits the outcome best."""
        from scipy.optimize import minimize

        outcome = target.outcome
        y, mean, unit = outcome.standardised(target.values)
        row_weights = outcome.balancing_weights(y) if self.balanced else np.ones(len(y))

        def objective(level: np.ndarray) -> tuple[float, np.ndarray]:
            losses, slopes = outcome.loss(y, eta / unit + level)
            return row_weights @ losses, row_weights @ slopes

        found = minimize(objective, np.zeros(target.n_outputs), jac=True, method="L-BFGS-B")
        return found.x * unit + mean


def takes_sites(predictor: Predictor) -> bool:
    """Tell whether the predictor is fitted within sites. The others see the pooled rows."""
    return isinstance(predictor, Linear)


def within_sites(predictor: Predictor, sites: np.ndarray | None) -> Predictor:
    """Return the predictor for training rows of these sites."""
    if sites is None or not np.ptp(sites) or not takes_sites(predictor):
        return predictor
    return LinearWithinSites(**predictor.params(), sites=sites)
