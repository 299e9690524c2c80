"""What censored times say of groups of samples, and of the risks that were predicted for them."""

from typing import NamedTuple

import numpy as np
from scipy import special

from fsbench.analysis.correction import Interval
from fsbench.analysis.statistics import ALPHA, wilson
from fsbench.outcomes.survival import kaplan_meier, survival_array


def at_risk(y: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return how many samples were still followed, without the event, just before each time."""
    return len(y) - np.searchsorted(np.sort(y["time"]), times, "left")


def observed_risk(y: np.ndarray, horizon: float) -> Interval:
    """Return the Kaplan-Meier risk by the horizon, with Greenwood's log-log interval.

    It is NaN where the last sample was censored before the horizon.
    """
    if not len(y):
        return Interval(np.nan, np.nan, np.nan)
    times, events = np.unique(y["time"][y["event"] & (y["time"] <= horizon)], return_counts=True)
    followed = at_risk(y, times)
    alive = float(np.prod(1 - events / followed))
    if alive == 0:
        return Interval(1.0, *wilson(1.0, int(events.sum())))
    if y["time"].max() < horizon:
        return Interval(np.nan, np.nan, np.nan)
    if alive == 1:
        return Interval(0.0, *wilson(0.0, int((y["time"] >= horizon).sum())))
    error = np.sqrt((events / followed / (followed - events)).sum()) / -np.log(alive)
    low, high = 1 - alive ** np.exp(special.ndtri([ALPHA / 2, 1 - ALPHA / 2]) * error)
    return Interval(1 - alive, float(low), float(high))


class LogRank(NamedTuple):
    chi2: float
    degrees: int

    def p_value(self, inflation: float = 1.0) -> float:
        """Return the p-value, for a variance that is `inflation` times that of independent rows."""
        if not self.degrees:
            return np.nan
        return float(special.chdtrc(self.degrees, self.chi2 / inflation))


def log_rank(y: np.ndarray, groups: np.ndarray, strata: np.ndarray | None = None) -> LogRank:
    """Test whether all groups have one hazard. Samples are compared within their strata."""
    strata = np.zeros(len(y), int) if strata is None else strata
    codes = np.unique(groups)
    excess, covariance = np.zeros(len(codes)), np.zeros((len(codes), len(codes)))
    for stratum in np.unique(strata):
        own, labels = y[strata == stratum], groups[strata == stratum]
        times, events = np.unique(own["time"][own["event"]], return_counts=True)
        followed = np.array([at_risk(own[labels == code], times) for code in codes])
        total = followed.sum(axis=0)
        proportions, spread = followed / total, events * (total - events) / (total - 1).clip(1)
        excess += [own["event"][labels == code].sum() for code in codes] - proportions @ events
        covariance += np.diag(proportions @ spread) - (proportions * spread) @ proportions.T
    sizes, axes = np.linalg.eigh(covariance)
    is_used = sizes > 1e-9
    return LogRank(
        float(((excess @ axes)[is_used] ** 2 / sizes[is_used]).sum()), int(is_used.sum())
    )


def brier_by(y: np.ndarray, risks: np.ndarray, horizon: float) -> float:
    """Return the mean squared error of the risks (Graf et al., 1999).

    A sample whose state at the horizon is known weighs 1 / its chance of being followed that far.
    """
    has_failed = y["event"] & (y["time"] <= horizon)
    is_known = has_failed | (y["time"] >= horizon)
    # An event comes before a censoring of the same time, so it is no longer at risk of that.
    order = 2 * np.searchsorted(np.unique(y["time"]), y["time"]) + ~y["event"]
    places, followed = kaplan_meier(survival_array(~y["event"], order))
    end = 2 * np.searchsorted(np.unique(y["time"]), horizon)
    chances = np.r_[1, followed][np.searchsorted(places, np.minimum(order, end), "left")]
    return float((np.square(has_failed - risks)[is_known] / chances[is_known]).sum() / len(y))
