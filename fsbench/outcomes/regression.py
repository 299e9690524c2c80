"""Least-squares, logistic and Cox regression on a few columns, with standard errors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

MOST_STEPS, MOST_HALVINGS, SMALLEST_GAIN = 100, 30, 1e-14
# A ridge this faint changes no weight that the rows settle, and keeps the others finite. Those are
# known by its part in their precision: columns that repeat each other, or separate the outcomes.
RIDGE, MOST_BY_RIDGE = 1e-10, 1e-4
WIDEST_LOG_HAZARDS = 600  # beyond this difference, a ratio of hazards is no longer a number


class Terms(NamedTuple):
    """A negative log-likelihood, with its derivatives in the weights."""

    loss: float
    gradients: np.ndarray  # each row's part of the gradient, (rows, columns)
    information: np.ndarray  # the Hessian


# It takes the outcome, the columns X, and the linear predictor: X @ weights, plus any offset.
Likelihood = Callable[[np.ndarray, np.ndarray, np.ndarray], Terms]


def squares(y: np.ndarray, X: np.ndarray, eta: np.ndarray) -> Terms:
    errors = eta - y
    return Terms(errors @ errors / 2, errors[:, None] * X, X.T @ X)


def logistic(y: np.ndarray, X: np.ndarray, eta: np.ndarray) -> Terms:
    """Return the terms of logistic regression; y is true for the class of the log-odds."""
    logs = np.logaddexp(0, eta)
    p, q = np.exp(eta - logs), np.exp(-logs)
    errors = np.where(y, -q, p)
    return Terms((logs - y * eta).sum(), errors[:, None] * X, (p * q * X.T) @ X)


def cox(y: np.ndarray, X: np.ndarray, eta: np.ndarray) -> Terms:
    """Return the terms of Cox's partial likelihood, with Efron's rule for ties.

    Of d events at one time, the k-th (from 0) is set against the risk set less k / d of all d.
    """
    times, moment = np.unique(y["time"], return_inverse=True)
    shifted = (eta - eta.max()).clip(-WIDEST_LOG_HAZARDS)
    risk, event = np.exp(shifted), y["event"]

    def by_time(places: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(places, each, len(times)) for each in values.T])

    # Each table's first column is for the risk itself, and the others for its product with X.
    weighted = np.column_stack([risk, risk[:, None] * X])
    at_risk = by_time(moment, weighted)[::-1].cumsum(axis=0)[::-1]
    failing = by_time(moment[event], weighted[event])
    steps = np.sort(moment[event])  # one for each event
    tied = np.bincount(steps, minlength=len(times)).clip(1)
    removed = (np.arange(len(steps)) - np.searchsorted(steps, steps)) / tied[steps]
    totals = at_risk[steps] - removed[:, None] * failing[steps]
    means = totals[:, 1:] / totals[:, :1]
    jumps = np.column_stack([np.ones(len(steps)), means]) / totals[:, :1]
    expected = risk[:, None] * (
        by_time(steps, jumps).cumsum(axis=0)[moment]
        - event[:, None] * by_time(steps, removed[:, None] * jumps)[moment]
    )
    mean_at_time = by_time(steps, means) / tied[:, None]
    return Terms(
        np.log(totals[:, 0]).sum() - event @ shifted,
        expected[:, :1] * X - expected[:, 1:] - event[:, None] * (X - mean_at_time[moment]),
        (expected[:, 0] * X.T) @ X - means.T @ means,
    )


class Regression(NamedTuple):
    """Weights with their standard errors, which are NaN where the rows do not settle them."""

    weights: np.ndarray
    errors: np.ndarray


def regress(
    likelihood: Likelihood,
    y: np.ndarray,
    X: np.ndarray,
    *,
    offset: np.ndarray | float = 0.0,
    strata: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    penalties: np.ndarray | float = 0.0,
) -> Regression:
    """Fit the weights of X by maximum likelihood, with a level or a baseline for each stratum.

    With `groups`, the errors are the sandwich's over whole groups. Without any column, the one
    weight is the level itself. `penalties` add ½ Σ penalty · w² to the loss of a Cox fit.
    """
    strata = np.zeros(len(y), int) if strata is None else strata
    parts = [np.flatnonzero(strata == code) for code in np.unique(strata)]
    count = X.shape[1] or 1
    if likelihood is logistic:  # a stratum of one class has no finite level, and tells nothing
        parts = [rows for rows in parts if 0 < y[rows].sum() < len(rows)]
    unknown = Regression(np.full(count, np.nan), np.full(count, np.nan))
    if not parts:
        return unknown
    X = X - X.mean(axis=0)
    if likelihood is not cox:
        X = np.column_stack([X, *(strata == strata[rows[0]] for rows in parts)]).astype(float)

    sizes = np.square(X).sum(axis=0)
    faint = RIDGE * np.where(sizes > 1e-20, sizes, 1)
    ridge = faint + penalties

    def terms(weights: np.ndarray) -> Terms:
        eta, gradients = X @ weights + offset, np.zeros(X.shape)
        each = [likelihood(y[rows], X[rows], eta[rows]) for rows in parts]
        gradients[np.concatenate(parts)] = np.vstack([own.gradients for own in each])
        gradients += ridge * weights / len(y)
        information = np.sum([own.information for own in each], axis=0) + np.diag(ridge)
        return Terms(sum(own.loss for own in each) + ridge @ weights**2 / 2, gradients, information)

    weights = _newton(terms, X.shape[1], is_quadratic=likelihood is squares)
    at_best = terms(weights)
    covariance = np.linalg.inv(at_best.information)
    is_settled = np.abs(faint * covariance.diagonal()) < MOST_BY_RIDGE
    # Such a spread means that the times are fully in order.
    if likelihood is cox and np.ptp(X @ weights) > WIDEST_LOG_HAZARDS / 2:
        is_settled[:] = False
    if groups is not None:
        units = np.unique(groups, return_inverse=True)[1]
        by_group = np.array([np.bincount(units, column) for column in at_best.gradients.T])
        covariance = covariance @ by_group @ by_group.T @ covariance
        covariance *= (units.max() + 1) / max(units.max(), 1)
    elif likelihood is squares:
        if len(y) <= X.shape[1]:
            return unknown
        covariance *= 2 * at_best.loss / (len(y) - X.shape[1])
    errors = np.sqrt(covariance.diagonal().clip(0))
    return Regression(*(np.where(is_settled, each, np.nan)[:count] for each in (weights, errors)))


def _newton(terms: Callable[[np.ndarray], Terms], count: int, *, is_quadratic: bool) -> np.ndarray:
    """Return the weights of least loss."""
    weights = np.zeros(count)
    here = terms(weights)
    for _ in range(MOST_STEPS):
        gradient = here.gradients.sum(axis=0)
        step = np.linalg.solve(here.information, gradient)
        if is_quadratic or gradient @ step < SMALLEST_GAIN:
            return weights - step
        for _ in range(MOST_HALVINGS):
            if (there := terms(weights - step)).loss <= here.loss + 1e-9:
                break
            step /= 2
        weights, here = weights - step, there
    return weights
