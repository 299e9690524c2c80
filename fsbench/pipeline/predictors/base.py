"""What a predictor is given, and the model that it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np

from fsbench.core.matrices import Matrix, dense
from fsbench.numerics.scaling import Scaler
from fsbench.outcomes.registry import EVERY_OUTCOME
from fsbench.outcomes.target import Target

DENSE_ADVICE = "Of the predictors only linear takes a sparse table; or give --no-baselines."


def densified(X: Matrix) -> np.ndarray:
    return dense(X, "Scoring all features", DENSE_ADVICE)


@dataclass(frozen=True)
class TrainingSet:
    """The rows that a predictor learns from, imputed and standardised."""

    X: Matrix
    target: Target
    seed: int
    covariates: int = 0  # how many of the last columns they are


class Model:
    """A fitted predictor."""

    precision: ClassVar[type] = np.float32  # in which it takes its inputs

    def scores(self, X: Matrix) -> np.ndarray:
        """Return (starts, rows, outputs) for standardised rows. Only networks have many starts."""
        raise NotImplementedError


@dataclass(frozen=True)
class Guess(Model):
    """The model of an empty panel, which gives every row the same scores."""

    usual: np.ndarray

    @classmethod
    def of(cls, target: Target) -> Self:
        return cls(target.outcome.chance_prediction(target.values)[0])

    def scores(self, X: Matrix) -> np.ndarray:
        return np.tile(self.usual, (1, X.shape[0], 1))


@dataclass(frozen=True)
class Predictor:
    """A kind of model with its hyperparameters, which are the annotated fields of a subclass."""

    revision: ClassVar[int | str] = 1  # raise it whenever a change to the code changes results
    about: ClassVar[str] = ""  # as the methods paragraph names it
    outcomes: ClassVar[tuple[str, ...]] = EVERY_OUTCOME
    scaler: ClassVar[type[Scaler]] = Scaler  # what its inputs go through
    stacked: ClassVar[bool] = False
    gives_probabilities: ClassVar[bool] = True
    grid: ClassVar[Mapping[str, Sequence[Any]]] = {}  # what --tune tries

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {field.name: field.default for field in fields(cls)}

    def params(self) -> dict[str, Any]:
        return dict(vars(self))

    def settled(self, n_rows: int, on_all_features: bool) -> Self:
        """Return a copy with values for the parameters that follow the data's size."""
        return self

    def fit_all(self, sets: Sequence[TrainingSet], device: str) -> Sequence[Model]:
        """Fit a model on each set. A predictor that can share work between them overrides this."""
        return [self.fit(each) for each in sets]

    def fit(self, rows: TrainingSet) -> Model:
        raise NotImplementedError
