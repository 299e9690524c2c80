"""A continuous outcome (regression), as float64."""

from typing import TYPE_CHECKING

import numpy as np

from fsbench.numerics.sites import centred_within
from fsbench.outcomes.base import (
    SMALLEST_SLOPE,
    Calibration,
    Effect,
    HeldOut,
    Outcome,
    Shrinkage,
    Wording,
)
from fsbench.outcomes.leave_one_out import least_error_penalty
from fsbench.outcomes.metrics import Metric, weight_below, weighted_mean
from fsbench.outcomes.regression import Likelihood, squares
from fsbench.outcomes.strata import by_unit, quantile_codes, strata_count

if TYPE_CHECKING:
    from fsbench.outcomes.target import Target


class Continuous(Outcome):
    name, dtype = "continuous", np.dtype(np.float64)
    metrics = (
        Metric("r2", "R²", low=-np.inf),
        Metric("rmse", "RMSE", high=np.inf, sign=-1),
        Metric("spearman", "Spearman's ρ", low=-1),
    )

    words = Wording(
        regression="ridge regression",
        task="predicts {column}",
        effect="the change of {column} for one unit",
        reading="The score is the predicted {column}.",
        planted="a continuous outcome",
        contrast="{column}",
        linear_predictor="predictions",
    )
    shrinkage = Shrinkage(factor=0.3, power=1.0, elimination=3.0, curvature=1.0)
    moved_by_slope = ("r2", "rmse")

    @property
    def ranking_metric(self) -> Metric:
        return self.metrics[2]

    def chance_prediction(self, y: np.ndarray) -> np.ndarray:
        return np.full((len(y), 1), y.mean())

    def less_site_means(self, values: np.ndarray, sites: np.ndarray) -> np.ndarray:
        return centred_within(values.reshape(len(values), -1), sites).reshape(values.shape)

    def residuals(self, y: np.ndarray) -> np.ndarray:
        return (y - y.mean())[:, None]

    def loss(self, y: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        errors = eta - y[:, None]
        return errors[:, 0] ** 2 / 2, errors

    def standardised(self, y: np.ndarray) -> tuple[np.ndarray, float, float]:
        mean, unit = y.mean(), y.std() or 1.0
        return (y - mean) / unit, mean, unit

    def penalty(self, y: np.ndarray, X: np.ndarray, covariates: np.ndarray, least: float) -> float:
        """Return the penalty by leave-one-out, since a trait may be all noise or have none."""
        return least_error_penalty(y, X, covariates, least)

    def centre(self, y: np.ndarray) -> float:
        return float(y.mean())

    def calibration(self, y: np.ndarray, held_out: HeldOut, *, is_balanced: bool) -> Calibration:
        """Return the least-squares slope within the sites, at most 1."""
        pairs = np.column_stack([y[held_out.rows], held_out.scores])
        sites = np.zeros(len(pairs), int) if held_out.sites is None else held_out.sites
        observed, predicted = centred_within(pairs, sites).T
        slope = observed @ predicted / size if (size := predicted @ predicted) else 1.0
        return Calibration(float(np.clip(slope, SMALLEST_SLOPE, 1)), centre=self.centre(y))

    def likelihood(self, target: "Target") -> tuple[Likelihood, np.ndarray]:
        return squares, target.values

    def subsets(self, target: "Target") -> dict[str, np.ndarray]:
        middle = np.median(target.values)
        return {f"up to {middle:.4g}": target.values <= middle, "above": target.values > middle}

    def strata(self, y: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
        means, units = by_unit(y, groups)
        return quantile_codes(means, strata_count(len(means)))[units]

    def effect(self, target: "Target", z: np.ndarray, others: np.ndarray, unit: float) -> Effect:
        slopes = np.linalg.lstsq(np.column_stack([z, others]), target.residuals()[:, 0])[0]
        return Effect(float(slopes[0] / unit))

    def direction(self, target: "Target", effect: Effect) -> str:
        return f"{'rises' if effect.size > 0 else 'falls'} with {target.column}"

    def summary(self, target: "Target") -> str:
        return f"a continuous outcome from {target.values.min():.4g} to {target.values.max():.4g}"

    def _rmse(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.sqrt(weighted_mean(np.square(scores[:, :, 0] - y), weights))

    def _r2(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        centred = (y - y.mean())[None]
        variance = weighted_mean(centred**2, weights) - weighted_mean(centred, weights) ** 2
        variance[variance <= 1e-12 * np.square(centred).mean()] = np.nan
        return 1 - self._rmse(y, scores, weights) ** 2 / variance

    def _spearman(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the rank correlation, which is 0 for a constant prediction."""

        def unit_ranks(values: np.ndarray) -> np.ndarray:
            ranks = weight_below(values, weights, values) - weights.sum(axis=1, keepdims=True) / 2
            return ranks / np.sqrt((weights * ranks**2).sum(axis=1, keepdims=True))

        truth = weights * unit_ranks(y)
        return np.transpose([(truth * np.nan_to_num(unit_ranks(s[:, 0]))).sum(1) for s in scores])
