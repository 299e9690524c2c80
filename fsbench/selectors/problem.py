"""What a selector is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from fsbench.core.matrices import Matrix
from fsbench.core.ranking import order_features
from fsbench.numerics.implicit import without
from fsbench.numerics.order_scaling import OrderScaler
from fsbench.numerics.scaling import Scale, Scaler, covariate_basis
from fsbench.outcomes.base import Outcome
from fsbench.outcomes.target import Target
from fsbench.protocols.splitting import hold_out


@dataclass(frozen=True)
class Problem:
    """The training rows of one fit, imputed and scaled. Test rows never get here."""

    X: Matrix  # (n, d) float32, or Implicit for a selector that takes it; do not write to it
    target: Target
    seed: int
    scaler: Scaler
    groups: np.ndarray | None = None
    validation: tuple[np.ndarray, np.ndarray] | None = None  # X and y, scaled like the rest
    # This fit's own values of the selector's `stackable` parameters.
    overrides: Mapping[str, Any] = field(default_factory=dict)
    covariates: np.ndarray | None = None  # in their own units
    blocks: tuple[int, ...] = ()  # the number of features in each, if there are several
    sites: np.ndarray | None = None  # cohorts or batches; the covariates end with their indicators

    @classmethod
    def prepare(
        cls,
        X: Matrix,
        target: Target,
        seed: int,
        scale: Scale = "standard",
        groups: np.ndarray | None = None,
        validation: tuple[np.ndarray, np.ndarray] | None = None,
        *,
        keeps_order: bool = False,
    ) -> Self:
        scaler = (OrderScaler if keeps_order else Scaler).fit(X, scale)
        held = None
        if validation and len(validation[1]):
            held = scaler.transform(validation[0]), validation[1]
        return cls(scaler.transform(X), target, seed, scaler, groups, held)

    def with_validation(self, proportion: float) -> Self:
        """Hold out validation rows if there are none. If no class can spare one, reuse the rows."""
        if self.validation:
            return self
        X, y = self.X, self.y
        kept, held = hold_out(self.target, self.groups, proportion, self.seed)
        groups = None if self.groups is None else self.groups[kept]
        validation = (X[held], y[held]) if len(held) else (X, y)
        return replace(
            self, X=X[kept], target=self.target[kept], groups=groups, validation=validation
        )

    def in_bins(self) -> Self:
        """Return the same problem with classes in place of any other outcome."""
        return replace(self, target=self.target.in_bins())

    def adjusted(self) -> tuple[Matrix, np.ndarray]:
        """Return the centred features and the outcome's residuals, less what the covariates
        explain."""
        X, residuals = self.X, self.target.residuals()
        if self.scaler.scale == "none":
            X = without(X, np.full((len(X), 1), len(X) ** -0.5))
        if self.covariates is None:
            return X, residuals
        basis = covariate_basis(self.covariates)
        return without(X, basis), without(residuals, basis)

    @property
    def y(self) -> np.ndarray:
        return self.target.values

    @property
    def outcome(self) -> Outcome:
        return self.target.outcome

    @property
    def n_outputs(self) -> int:
        return self.target.n_outputs

    @property
    def shape(self) -> tuple[int, int, int]:
        """Return rows, features and outputs."""
        return (self.X.shape[0], self.X.shape[1], self.n_outputs)


@dataclass(frozen=True)
class Ranking:
    """The result of one fit."""

    scores: np.ndarray  # (d,), larger is better; NaN ranks last
    tiebreak: np.ndarray | None = None  # (d,), orders equal scores; chance orders the rest
    details: Mapping[str, np.ndarray] = field(default_factory=dict)
    # How many features the method itself chose, where the rest of the order is a fill-in.
    chosen: int | None = None
    predict: Any = None  # the trained networks of a front; see bfs.front_ranking.Networks

    def importances(self, problem: Problem) -> np.ndarray:
        """Return the scores, with a constant feature's at 0, or at the lowest if that is
        negative."""
        return np.where(problem.scaler.is_constant, np.nanmin(self.scores, initial=0), self.scores)

    def order(self, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
        """Return features best first, constant ones last, and their levels (see
        `order_features`)."""
        keys = [~problem.scaler.is_constant, self.scores]
        return order_features(
            keys + ([] if self.tiebreak is None else [self.tiebreak]), problem.seed
        )
