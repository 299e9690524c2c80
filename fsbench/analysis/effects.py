"""Each feature's effect, marginal test and correlated proxies, within any cohorts or batches."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from fsbench.core.matrices import Matrix, column_ranges, dense
from fsbench.data.cohorts.batches import sites_of
from fsbench.data.dataset import Dataset
from fsbench.numerics.association import PROXY_CORRELATION, f_statistics
from fsbench.numerics.implicit import without
from fsbench.numerics.scaling import Scaler, covariate_basis, orthonormal
from fsbench.numerics.sites import centred_within, with_indicators
from fsbench.outcomes.base import Effect

MOST_PROXIES = 5
COLUMNS_AT_ONCE = 64
ROUNDING = 1e-4  # what float32 can leave of a constant column


@dataclass(frozen=True)
class Marginals:
    data: Dataset
    values: Matrix  # all rows, preprocessed

    @cached_property
    def _sites(self) -> np.ndarray | None:
        return sites_of(self.data)

    @cached_property
    def _within(self) -> Matrix:
        return self.values if self._sites is None else centred_within(self.values, self._sites)

    @cached_property
    def scaler(self) -> Scaler:
        return Scaler.fit(self._within)

    @cached_property
    def Z(self) -> Matrix:
        return self.scaler.transform(self._within)

    @cached_property
    def _basis(self) -> np.ndarray:
        covariates = with_indicators(self.data.covariates, self._sites)
        return (
            np.empty((len(self.data.y), 0)) if covariates is None else covariate_basis(covariates)
        )

    @cached_property
    def p_values(self) -> np.ndarray:
        """Return each feature's p-value of no association, given the covariates.

        With groups, it is that of a score test whose variance is taken over whole groups.
        """
        data, basis = self.data, self._basis
        Z, residuals = (
            without(self.Z, basis) if basis.size else self.Z,
            without(data.target.residuals(), basis),
        )
        if data.groups is None:
            F, between, within = f_statistics(Z, residuals, basis.shape[1])
            p = special.fdtrc(between, within, F)
        else:
            parts, units = orthonormal(residuals).T, np.unique(data.groups, return_inverse=True)[1]
            chi2 = np.zeros(data.shape[1])
            for part in parts.astype(Z.dtype):
                sums = np.array(
                    [
                        part[rows] @ Z[rows]
                        for rows in map(np.flatnonzero, units == np.arange(data.units)[:, None])
                    ]
                )
                chi2 += sums.sum(axis=0) ** 2 / np.square(sums).sum(axis=0).clip(1e-30)
            p = special.chdtrc(len(parts), chi2)
        return np.where(self.scaler.is_constant, 1.0, p)

    @cached_property
    def q_values(self) -> np.ndarray:
        q, is_tested = np.ones(self.data.shape[1]), ~self.scaler.is_constant
        q[is_tested] = benjamini_hochberg(np.nan_to_num(self.p_values[is_tested], nan=1.0))
        return q

    def effect(self, column: int) -> Effect:
        """Return the feature's effect in its own units, given the covariates."""
        z = dense(self.Z[:, [column]]).astype(float)[:, 0]
        others = self._basis * np.sqrt(len(z))
        return self.data.outcome.effect(self.data.target, z, others, self.scaler.deviation[column])

    def correlation_in(self, rows: np.ndarray, column: int, effect: Effect) -> float:
        """Return the feature's correlation with the outcome in these rows, given the covariates.

        It has the sign of the effect where the two agree, and is NaN where either is constant.
        """
        contrast = self.data.outcome.contrast(self.data.target[rows], effect)
        pair = np.column_stack([dense(self.Z[:, [column]])[rows, 0], contrast])
        pair = without(pair, orthonormal(np.column_stack([np.ones(len(rows)), self._basis[rows]])))
        lengths = np.linalg.norm(pair, axis=0)
        if (lengths <= ROUNDING * np.array([1, np.abs(contrast).max()])).any():
            return np.nan
        return float(pair[:, 0] @ pair[:, 1] / lengths.prod())

    def proxies(self, panel: np.ndarray) -> list[list[tuple[int, float]]]:
        return proxies(self.Z, panel)


def benjamini_hochberg(p: np.ndarray) -> np.ndarray:
    """Return SciPy's `false_discovery_control`, whose import would take a tenth of `discover`."""
    order, q = np.argsort(p)[::-1], np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * (len(p) / np.arange(len(p), 0, -1)))
    return q.clip(max=1)


def proxies(
    Z: Matrix, panel: np.ndarray, most: int | None = MOST_PROXIES
) -> list[list[tuple[int, float]]]:
    """Return each feature's correlated proxies outside the panel, closest first, with r."""
    found = []
    for part in np.split(panel, range(COLUMNS_AT_ONCE, len(panel), COLUMNS_AT_ONCE)):
        for r in dense(Z[:, part]).T @ Z / len(Z):
            r[panel] = 0
            close = np.flatnonzero(np.abs(r) >= PROXY_CORRELATION)
            found.append(
                [
                    (int(j), float(r[j]))
                    for j in close[np.argsort(-np.abs(r[close]), kind="stable")][:most]
                ]
            )
    return found


def count_copied(values: Matrix, panel: np.ndarray) -> int:
    """Return how many of a panel's features have an exact copy outside it, so that only chance
    chose."""
    lowest, highest = column_ranges(values)
    is_outside, count = ~np.isin(np.arange(values.shape[1]), panel), 0
    for column in panel if is_outside.any() else ():
        alike = np.flatnonzero(
            is_outside & (lowest == lowest[column]) & (highest == highest[column])
        )
        own = dense(values[:, [column]])
        rows = np.argsort(own[:, 0] == 0, kind="stable")[:8]  # a quick look rules most out
        alike = alike[np.isclose(dense(values[rows][:, alike]), own[rows], 0, 0, True).all(axis=0)]
        count += bool(np.isclose(dense(values[:, alike[:256]]), own, 0, 0, True).all(axis=0).any())
    return count
