"""The part of a data set that workers need, and the part of that which a fit may see."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from fsbench.data.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Rows:
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None = None
    covariates: np.ndarray | None = None

    @classmethod
    def of(cls, data: Dataset) -> Self:
        return cls(data.X, data.y, data.groups, data.covariates)

    def take(self, rows: np.ndarray, columns: np.ndarray | None = None) -> Self:
        X = self.X[rows] if columns is None else self.X[np.ix_(rows, columns)]
        groups, covariates = (v if v is None else v[rows] for v in (self.groups, self.covariates))
        return type(self)(X, self.y[rows], groups, covariates)

    def predictors(self, columns: np.ndarray | slice = slice(None)) -> np.ndarray:
        """What a predictor sees: these columns, and any covariates."""
        chosen = np.ascontiguousarray(self.X[:, columns])
        return chosen if self.covariates is None else np.hstack([chosen, self.covariates])


class Seen(NamedTuple):
    """Rows to learn from, and rows held out from them. Neither holds a test row."""

    train: Rows
    held: Rows
