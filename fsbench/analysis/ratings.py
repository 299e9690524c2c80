"""Elo-style ratings from games between selectors, with intervals over the sources of data."""

import math

import numpy as np
from scipy import special

from fsbench.analysis.statistics import ALPHA, Estimate

POINTS = 400 / math.log(10)  # for a unit of log-odds; 400 points are odds of ten to one
DRAWN_GAMES = 0.01  # for each real one, so that a selector that never wins has a finite rating
MOST_STEPS, TOLERANCE = 100, 1e-10


def win_rates(merits: np.ndarray, takes_part: np.ndarray) -> np.ndarray:
    """Return the proportion of one task's games that each selector wins against each other.

    `merits` is (selectors, games). A tie counts half, and NaN loses to any number.
    """
    merits = np.nan_to_num(merits, nan=-np.inf)
    own, other = merits[:, None], merits[None]
    proportions = ((own > other) + (own == other) / 2).mean(axis=2)
    return proportions * np.outer(takes_part, takes_part)


def strengths(wins: np.ndarray, in_field: np.ndarray | None = None) -> np.ndarray:
    """Return Bradley and Terry's log-odds for the wins of i against j. The field's sum to 0.

    The field is fitted to its own games. Each other selector is then fitted to its games against
    the field, so it changes nobody else's strength.
    """
    in_field = np.ones(len(wins), bool) if in_field is None else in_field
    within = np.ix_(in_field, in_field)
    wins = wins + DRAWN_GAMES * max((wins + wins.T)[within].max(), 1) / 2
    games, found = (wins + wins.T) * in_field, np.zeros(len(wins))
    wins = wins * in_field
    for _ in range(MOST_STEPS):
        chance = special.expit(found[:, None] - found)
        weights = games * chance * (1 - chance)
        # Adding 1 to the field's entries pins its sum, which the games leave free.
        curvature = np.diag(weights.sum(axis=1)) - weights + np.outer(in_field, in_field)
        step = np.linalg.solve(curvature, (wins - games * chance).sum(axis=1))
        found += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < TOLERANCE:
            break
    return found


def jackknife_error(without_each: np.ndarray) -> float:
    """Return an estimate's standard error, given its values with each source left out in turn."""
    return math.sqrt((len(without_each) - 1) * without_each.var())


def fewest_sources(tests: int) -> int:
    """Return how many sources must all agree for a sign test to reject, among that many tests.

    With fewer, an interval would rest wholly on the assumption that errors are normal.
    """
    return math.floor(math.log2(2 / _level(tests))) + 1


def _level(tests: int) -> float:
    return 1 - (1 - ALPHA) ** (1 / tests)


class Ratings:
    """The fit to all sources of data, and the jackknife's fits without each in turn."""

    def __init__(self, wins: np.ndarray, in_field: np.ndarray | None = None) -> None:
        """`wins` is (sources, selectors, selectors): sums of `win_rates` over their tasks."""
        total = wins.sum(axis=0)
        self.values = POINTS * strengths(total, in_field)
        self._without_each = POINTS * np.array([strengths(total - own, in_field) for own in wins])
        self._met = wins + wins.transpose(0, 2, 1) > 0

    def lead(self, first: int, second: int, tests: int = 1) -> Estimate:
        """Return one rating less another, with Student's interval and test if sources suffice.

        Both are adjusted for that many tests (Šidák), so the interval excludes 0 just where the
        p-value is under 0.05.
        """
        value = round(self.values[first] - self.values[second], 6)
        count = int(self._met[:, first, second].sum())
        if count < fewest_sources(tests):
            return Estimate(value)
        leads = self._without_each[:, first] - self._without_each[:, second]
        error = round(jackknife_error(leads), 6)
        if not error and not value:
            return Estimate(0.0, 0.0, 0.0, 1.0, 0.0)
        if not error:  # the sources agree exactly, which says nothing of any other
            return Estimate(value)
        half = error * float(special.stdtrit(count - 1, 1 - _level(tests) / 2))
        p = 2 * float(special.stdtr(count - 1, -abs(value) / error))
        return Estimate(value, value - half, value + half, 1 - (1 - p) ** tests, error)
