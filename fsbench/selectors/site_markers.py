"""Features that only mark the cohort or batch.

Centring takes away their lead, but luck could still fill a panel with them, and each would then
throw off the model's level at a new site.
"""

import numpy as np
from scipy import special

from fsbench.core.matrices import Matrix, column_ranges, is_sparse, with_entries
from fsbench.numerics.association import f_statistics
from fsbench.numerics.implicit import without
from fsbench.numerics.scaling import Scaler, covariate_basis
from fsbench.numerics.sites import centred_within, indicators, members
from fsbench.outcomes.target import Target

# A marker's variance between sites, over that within them, exceeds both of these.
LEAST_RATIO, TIMES_THE_MEDIAN = 0.5, 4
CHANCE = 0.01  # that any marker is let in by luck


def site_markers(X: Matrix, target: Target, sites: np.ndarray) -> np.ndarray:
    """Tell, for each feature, whether it differs between sites far more than the others do, and
    has no clear tie to the outcome within them."""
    ratios = _variance_ratios(X, sites)
    is_marker = np.zeros(X.shape[1], bool)
    if not len(known := ratios[np.isfinite(ratios)]):
        return is_marker
    suspects = np.flatnonzero(ratios > max(LEAST_RATIO, TIMES_THE_MEDIAN * np.median(known)))
    if len(suspects):
        within, basis = centred_within(X[:, suspects], sites), covariate_basis(indicators(sites))
        Z = without(Scaler.fit(within).transform(within), basis)
        F, *freedom = f_statistics(Z, without(target.residuals(), basis), basis.shape[1])
        is_marker[suspects] = special.fdtrc(*freedom, F) * len(suspects) > CHANCE
    return is_marker


def blanked(X: Matrix, is_blank: np.ndarray) -> Matrix:
    """Return the table with these columns at 0, so that they rank last."""
    if is_sparse(X):
        return with_entries(X, np.where(is_blank[X.indices], 0, X.data))
    return np.where(is_blank, 0, X)


def _variance_ratios(X: Matrix, sites: np.ndarray) -> np.ndarray:
    """Return each feature's variance between the sites that measured it, over that within them."""
    sizes, means, variances = [], [], []
    for rows in members(sites):
        scaler = Scaler.fit(own := X[rows])
        sizes.append(np.where(np.isnan(column_ranges(own)[0]), 0, len(rows)))
        means.append(scaler.mean)
        variances.append(np.where(scaler.is_constant, 0, scaler.deviation**2))
    with np.errstate(invalid="ignore", divide="ignore"):
        proportions = np.array(sizes) / np.sum(sizes, axis=0)
        between = (proportions * (means - (proportions * means).sum(axis=0)) ** 2).sum(axis=0)
        return between / (proportions * variances).sum(axis=0)
