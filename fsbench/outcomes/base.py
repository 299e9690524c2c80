"""What every kind of outcome offers. A model's *scores* are (rows, outputs): one column for each
class, or else one column of values or of risks."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

ROWS_IN_A_STRATUM, MOST_STRATA = 10, 5


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    low: float = 0.0
    high: float = 1.0
    sign: int = 1  # -1 where smaller is better
    is_percent: bool = False
    needs_probabilities: bool = False

    @property
    def factor(self) -> int:
        """From the stored value to the shown one."""
        return 100 if self.is_percent else 1

    @property
    def is_share(self) -> bool:
        """Of rows or of pairs, so that Wilson's interval is a floor for its own."""
        return (self.low, self.high, self.sign) == (0, 1, 1)


class Outcome:
    name: ClassVar[str]
    metrics: ClassVar[tuple[Metric, ...]]  # those that may decide; the first does by default

    def measure(self, y: np.ndarray, scores: np.ndarray) -> dict[str, float]:
        return {metric.name: self.score(metric.name, y, scores) for metric in self.metrics}

    def score(self, metric: str, y: np.ndarray, scores: np.ndarray) -> float:
        """NaN where these rows leave it undefined."""
        return float(self.scores(metric, y, scores[None], np.ones((1, len(y))))[0, 0])

    def scores(
        self, metric: str, y: np.ndarray, scores: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """(draws, models), for scores (models, rows, outputs) and weights (draws, rows) that say
        how often each row counts."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return getattr(self, f"_{metric}")(y, scores, weights)

    def guess(self, y: np.ndarray) -> np.ndarray:
        """The scores of a model that knows the outcome's distribution and no feature."""
        return np.zeros((len(y), 1))

    def chance(self, metric: str, y: np.ndarray) -> float:
        return round(self.score(metric, y, self.guess(y)), 12) + 0.0 if len(y) else math.nan

    def trials(self, metric: str, y: np.ndarray) -> float:
        """How many independent trials a share stands for, for each row."""
        return 1.0

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        return scores[..., 0]

    def residuals(self, y: np.ndarray) -> np.ndarray:
        """What a model without features leaves unexplained, (rows, outputs)."""
        raise NotImplementedError

    def loss(self, y: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's share of the negative log-likelihood of a linear model's sums (rows,
        outputs), and the gradient of its total."""
        raise NotImplementedError

    def strata(self, y: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
        """Codes that a split keeps in proportion. Only classes differ within a group."""
        raise NotImplementedError

    def bins(self, y: np.ndarray) -> np.ndarray:
        """Classes for a method that needs them: thirds of the residuals."""
        return quantile_codes(self.residuals(y)[:, 0], 3)


def quantile_codes(values: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` codes, from 0 without a gap. Equal values share one."""
    ordered = np.sort(values)
    middle = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    return np.unique(middle * count // (2 * len(values)), return_inverse=True)[1]


def by_unit(values: np.ndarray, groups: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Each independent unit's mean value, and each row's unit."""
    units = np.arange(len(values)) if groups is None else np.unique(groups, return_inverse=True)[1]
    return np.bincount(units, values) / np.bincount(units), units


def strata_count(units: int) -> int:
    return min(max(math.floor(units / ROWS_IN_A_STRATUM), 1), MOST_STRATA)


def weight_below(values: np.ndarray, weights: np.ndarray, at: np.ndarray) -> np.ndarray:
    """For each draw, the weight of the values under each of `at`, with ties counting half."""
    order = np.argsort(values)
    running = np.zeros((len(weights), len(values) + 1))
    np.cumsum(weights[:, order], axis=1, out=running[:, 1:])
    left, right = (np.searchsorted(values[order], at, side) for side in ("left", "right"))
    return (running[:, left] + running[:, right]) / 2


def weighted_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Values (models, rows) -> (draws, models)."""
    return weights @ values.T / weights.sum(axis=1, keepdims=True)
