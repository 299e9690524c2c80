"""Mean imputation and scaling, fitted on training rows only."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

Scale = Literal["standard", "none"]


@dataclass(frozen=True)
class Scaler:
    """Column statistics of the rows it was fitted on; each is (n_features,)."""

    mean: np.ndarray
    deviation: np.ndarray
    is_constant: np.ndarray
    scale: Scale

    @classmethod
    def fit(cls, X: np.ndarray, scale: Scale = "standard") -> Self:
        """An empty column is filled with 0. A constant one scales by 1."""
        is_known = ~np.isnan(X)
        lowest, highest = np.fmin.reduce(X, axis=0), np.fmax.reduce(X, axis=0)
        is_constant = ~(lowest < highest)  # exact; a variance would keep rounding noise
        mean = X.sum(axis=0, where=is_known, dtype=np.float64) / is_known.sum(axis=0).clip(1)
        mean = np.where(is_constant, np.nan_to_num(lowest), mean)
        centred = X - mean
        deviation = np.sqrt(np.square(centred, out=centred).sum(axis=0, where=is_known) / len(X))
        return cls(mean, np.where(is_constant | (deviation == 0), 1, deviation), is_constant, scale)

    def impute(self, X: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(X), self.mean.astype(X.dtype), X)

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Imputed and scaled rows, as contiguous float32."""
        if self.scale == "none":
            return np.ascontiguousarray(self.impute(X), dtype=np.float32)
        scaled = X - self.mean
        scaled /= self.deviation
        scaled[np.isnan(scaled)] = 0
        return np.ascontiguousarray(scaled, dtype=np.float32)
