"""A measurement, as float64."""

import numpy as np

from fsbench.outcomes.base import (
    Metric,
    Outcome,
    by_unit,
    quantile_codes,
    strata_count,
    weight_below,
    weighted_mean,
)


class Continuous(Outcome):
    name = "continuous"
    metrics = (
        Metric("r2", "R²", low=-np.inf),
        Metric("rmse", "RMSE", high=np.inf, sign=-1),
        Metric("spearman", "Spearman's ρ", low=-1),
    )

    def guess(self, y: np.ndarray) -> np.ndarray:
        return np.full((len(y), 1), y.mean())

    def residuals(self, y: np.ndarray) -> np.ndarray:
        return (y - y.mean())[:, None]

    def loss(self, y: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        errors = sums - y[:, None]
        return errors[:, 0] ** 2 / 2, errors

    def strata(self, y: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
        means, units = by_unit(y, groups)
        return quantile_codes(means, strata_count(len(means)))[units]

    def _rmse(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.sqrt(weighted_mean(np.square(scores[:, :, 0] - y), weights))

    def _r2(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        centred = (y - y.mean())[None]
        variance = weighted_mean(centred**2, weights) - weighted_mean(centred, weights) ** 2
        variance[variance <= 1e-12 * np.square(centred).mean()] = np.nan
        return 1 - self._rmse(y, scores, weights) ** 2 / variance

    def _spearman(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """0 for a constant prediction."""

        def unit_ranks(values: np.ndarray) -> np.ndarray:
            ranks = weight_below(values, weights, values) - weights.sum(axis=1, keepdims=True) / 2
            return ranks / np.sqrt((weights * ranks**2).sum(axis=1, keepdims=True))

        truth = weights * unit_ranks(y)
        return np.transpose([(truth * np.nan_to_num(unit_ranks(s[:, 0]))).sum(1) for s in scores])
