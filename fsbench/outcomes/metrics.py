"""What a metric is, and the weighted sums that several of them share."""

from dataclasses import dataclass

import numpy as np

SHUFFLES = 50


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    low: float = 0.0
    high: float = 1.0
    sign: int = 1  # -1 where smaller is better
    is_percent: bool = False
    needs_probabilities: bool = False
    follows_class_proportions: bool = (
        False  # whether a large class counts for more than a small one
    )
    is_for_clusters: bool = False  # it ignores which class a group of rows is called

    @property
    def factor(self) -> int:
        """Return the factor that turns a stored value into the shown one."""
        return 100 if self.is_percent else 1

    @property
    def is_proportion(self) -> bool:
        """Tell whether it is a proportion of rows or pairs, so that Wilson's interval applies."""
        return (self.low, self.high, self.sign) == (0, 1, 1) and not self.is_for_clusters


NMI = Metric("nmi", "NMI", is_percent=True, follows_class_proportions=True, is_for_clusters=True)


def weight_below(values: np.ndarray, weights: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Return, for each bootstrap sample, the weight of the values under each of `at`.

    Ties count half.
    """
    order = np.argsort(values)
    running = np.zeros((len(weights), len(values) + 1))
    np.cumsum(weights[:, order], axis=1, out=running[:, 1:])
    left, right = (np.searchsorted(values[order], at, side) for side in ("left", "right"))
    return (running[:, left] + running[:, right]) / 2


def weighted_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the means, (bootstrap samples, models), of values (models, rows)."""
    return weights @ values.T / weights.sum(axis=1, keepdims=True)


def normalised_mutual_information(
    y: np.ndarray, clusters: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return 2 I(y; c) / (H(y) + H(c)), (bootstrap samples, models), of clusters (models, rows).

    It is NaN where the rows hold one class and one cluster.
    """
    of_classes, found = _entropy(y, weights), []
    for own in clusters:
        apart = of_classes + _entropy(own, weights)
        joint = _entropy(y * (own.max() + 1) + own, weights)
        found.append(2 * (apart - joint) / np.where(apart > 0, apart, np.nan))
    return np.clip(np.stack(found, axis=1), 0, 1)


def nmi_by_chance(y: np.ndarray, clusters: np.ndarray) -> float:
    """Return the mean NMI of clusters of these sizes when the rows are dealt to them at random.

    It is far above 0 where each class has few rows.
    """
    rng = np.random.default_rng(0)
    shuffled = rng.permuted(np.tile(clusters, (SHUFFLES, 1)), axis=1)
    return float(normalised_mutual_information(y, shuffled, np.ones((1, len(y)))).mean())


def _entropy(codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order = np.argsort(codes)
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    totals = np.add.reduceat(weights[:, order], starts, axis=1, dtype=np.float64)
    p = totals / totals.sum(axis=1, keepdims=True)
    return -(p * np.log(np.where(p > 0, p, 1))).sum(axis=1)
