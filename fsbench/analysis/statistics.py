"""Intervals and tests for scores measured on overlapping splits, and across data sets.

`scipy.stats` takes a second to import, so only the functions that need it load it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

ALPHA = 0.05
DECIMALS = 12  # scores that agree this far differ by rounding alone
FEWEST_FOR_SHAPIRO = 3
FEWEST_FOR_WILCOXON = 6  # with five pairs, p cannot fall below 2 / 2⁵ = 0.0625


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% confidence interval and its two-sided p-value; NaN if undefined."""

    value: float
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    error: float = math.nan  # its standard error
    bound: float = math.nan  # the one-sided 95% upper bound

    @property
    def p_above(self) -> float:
        """Return the one-sided p-value of "it is above 0"."""
        return self.p / 2 if self.value > 0 else 1 - self.p / 2


def corrected_mean(values: np.ndarray, test_to_train: float, least_error: float = 0.0) -> Estimate:
    """Return Nadeau and Bengio's resampled t, for one score or one paired difference for each of
    J splits.

    SE = √((1/J + n_test/n_train) s²), on J - 1 degrees of freedom
    """
    J, mean = len(values), float(np.mean(values))
    if J < 2:
        return Estimate(mean)
    if not least_error and not round(float(np.ptp(values)), DECIMALS):
        return Estimate(mean, mean, mean, math.nan if round(mean, DECIMALS) else 1.0, 0.0, mean)
    error = math.sqrt((1 / J + test_to_train) * np.var(values, ddof=1))
    return with_error(mean, max(error, least_error), J - 1)


def with_error(value: float, error: float, freedom: float) -> Estimate:
    """Return Student's interval and test."""
    two, one = (float(special.stdtrit(freedom, 1 - tail)) * error for tail in (ALPHA / 2, ALPHA))
    p = 2 * float(special.stdtr(freedom, -abs(value) / error)) if error else float(value == 0)
    return Estimate(value, value - two, value + two, p, error, value + one)


def wilson(proportion: float, n: float) -> tuple[float, float]:
    """Return Wilson's interval for a proportion of n rows. SciPy's needs a whole count."""
    z = float(special.ndtri(1 - ALPHA / 2))
    centre, weight = proportion + z**2 / (2 * n), 1 + z**2 / n
    half = z * math.sqrt(proportion * (1 - proportion) / n + z**2 / (4 * n**2))
    return max((centre - half) / weight, 0.0), min((centre + half) / weight, 1.0)


def holm(p_values: Sequence[float]) -> list[float]:
    """Return Holm's adjusted p-values.

    An undefined one stays undefined and is no part of the family.
    """
    p = np.array(p_values, dtype=float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    p[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return p.tolist()


def mean_ranks(scores: np.ndarray) -> np.ndarray:
    """Return each method's mean rank, where 1 is best, for scores (n_data_sets, n_methods)."""
    from scipy.stats import rankdata

    return rankdata(-scores.round(DECIMALS), axis=1).mean(axis=0)


def friedman(scores: np.ndarray) -> tuple[float, float]:
    """Return Friedman's χ² and its p-value, for three methods or more."""
    from scipy.stats import friedmanchisquare

    rounded = scores.round(DECIMALS)
    if not np.ptp(rounded, axis=1).any():  # all are tied everywhere
        return 0.0, 1.0
    chi2, p = friedmanchisquare(*rounded.T)
    return float(chi2), float(p)


@cache
def critical_difference(n_methods: int, n_data_sets: int) -> float:
    """Return how far apart two mean ranks must lie to differ by Nemenyi's test."""
    from scipy.stats import studentized_range

    q = float(studentized_range.ppf(1 - ALPHA, n_methods, np.inf))
    return q * math.sqrt(n_methods * (n_methods + 1) / (12 * n_data_sets))


def wilcoxon_p(differences: np.ndarray) -> float:
    """Return the two-sided signed-rank test, with zero differences dropped."""
    from scipy.stats import wilcoxon

    rounded = differences.round(DECIMALS)
    return float(wilcoxon(rounded[rounded != 0]).pvalue) if rounded.any() else 1.0


def shapiro_p(values: np.ndarray) -> float:
    """Return Shapiro and Wilk's test of normality; undefined for too few values, or equal ones."""
    from scipy.stats import shapiro

    if len(values) < FEWEST_FOR_SHAPIRO or not np.ptp(values.round(DECIMALS)):
        return math.nan
    return float(shapiro(values).pvalue)
