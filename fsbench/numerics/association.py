"""Each feature's linear association with an outcome, given any covariates."""

import numpy as np

from fsbench.core.matrices import Matrix, narrow_slices
from fsbench.numerics.implicit import column_squares
from fsbench.numerics.scaling import orthonormal

LARGEST_F = 1e12
PROXY_CORRELATION = 0.8  # the least |r| at which one feature is a correlated proxy of another
NEAR_COPY = 0.95  # the least |r| at which features pool their votes
NEGLIGIBLE = 1e-8  # of a column's usual sum of squares: only rounding is left


def f_statistics(
    X: Matrix, residuals: np.ndarray, covariates: int = 0
) -> tuple[np.ndarray, int, int]:
    """Return F and its degrees of freedom, for centred columns and residuals from which that many
    covariates have been taken out. For classes without covariates, this is ANOVA."""
    basis, total = orthonormal(residuals), column_squares(X)
    between, within = max(basis.shape[1], 1), max(len(basis) - 1 - covariates - basis.shape[1], 1)
    explained = np.square(basis.T.astype(X.dtype) @ X, dtype=np.float64).sum(axis=0)
    proportion = explained / np.where(
        total > NEGLIGIBLE * (len(basis) if covariates else 0), total, np.inf
    )
    return (
        (proportion / (1 - proportion).clip(1e-12) * within / between).clip(0, LARGEST_F),
        between,
        within,
    )


def anova_f(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return each column's F: finite, 0 for a constant column, and huge for one without scatter.

    Rounding orders the many equal F of discrete features, so these sums must keep their order.
    """
    members = [np.flatnonzero(y == label) for label in np.unique(y)]
    sums, squares = np.zeros((2, len(members), X.shape[1]))
    for part in narrow_slices(X):
        for label, rows in enumerate(members):
            values = X[rows, part].astype(np.float64, copy=False)
            sums[label, part] = values.sum(axis=0)
            squares[label, part] = np.einsum("ij,ij->j", values, values)
    of_the_mean = sum(sums) ** 2 / len(y)
    between = sum(own**2 / len(rows) for own, rows in zip(sums, members, strict=True)) - of_the_mean
    within = sum(squares) - of_the_mean - between
    with np.errstate(all="ignore"):
        F = (between / (len(members) - 1)) / (within / (len(y) - len(members)))
    # Rounding can leave a perfect separator's scatter at zero or just under it.
    F = np.where(F < -1, LARGEST_F, np.nan_to_num(F)).clip(0, LARGEST_F)
    return np.where((X[0] != X).any(axis=0), F, 0)
