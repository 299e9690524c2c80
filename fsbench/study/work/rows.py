"""The part of a data set that workers need."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fsbench.data import Dataset


@dataclass(frozen=True)
class Table:
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None
    covariates: np.ndarray | None

    @classmethod
    def of(cls, data: Dataset) -> Self:
        return cls(data.X, data.y, data.groups, data.covariates)

    def groups_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.groups is None else self.groups[rows]

    def panel(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """What a classifier sees: these columns, and any covariates."""
        chosen = self.X[np.ix_(rows, columns)]
        return chosen if self.covariates is None else np.hstack([chosen, self.covariates[rows]])
