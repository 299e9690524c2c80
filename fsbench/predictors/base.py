"""What a classifier is given, and what it has to offer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np

from fsbench.prepare.scaling import Scaler


@dataclass(frozen=True)
class Case:
    """Rows to learn from and rows to predict, both imputed and standardised by the former."""

    X: np.ndarray
    y: np.ndarray  # every class number from 0 to the largest occurs
    X_new: np.ndarray
    seed: int

    @classmethod
    def prepare(cls, X: np.ndarray, y: np.ndarray, X_new: np.ndarray, seed: int) -> Self:
        scaler = Scaler.fit(X)
        return cls(scaler.transform(X), y, scaler.transform(X_new), seed)


@dataclass(frozen=True)
class Predictor:
    """A dataclass of annotated parameters."""

    revision: ClassVar[int] = 1  # raise it whenever a change to the code changes results
    stacked: ClassVar[bool] = False
    grid: ClassVar[Mapping[str, Sequence[Any]]] = {}  # what --tune tries

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {field.name: field.default for field in fields(cls)}

    def settled(self, n_rows: int, on_all_features: bool) -> Self:
        """A copy with values for the parameters that follow the data's size."""
        return self

    def class_scores(self, cases: Sequence[Case], device: str) -> list[np.ndarray]:
        """For each case (starts, new rows, classes), largest for the predicted class."""
        return [self._scores(case)[None] for case in cases]

    def _scores(self, case: Case) -> np.ndarray:
        raise NotImplementedError
