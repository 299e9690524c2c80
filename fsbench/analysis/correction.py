"""Choosing among cross-validated candidates, and estimating what that choice is worth.

The correction is the bootstrap of Tsamardinos, Greasidou and Borboudakis (2018): choose on rows
drawn with replacement, and score the choice on the rows left out. Nothing is refitted.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from fsbench.analysis.resampling import draw_counts, finite_mean
from fsbench.analysis.statistics import ALPHA, wilson
from fsbench.data.dataset import Dataset
from fsbench.numerics.sites import members
from fsbench.outcomes.metrics import Metric
from fsbench.store.records import Evaluation

MOST_DRAWS, FEWEST_DRAWS, DRAWN_ROWS = 1000, 300, 1_000_000
MEASURABLE = 1.5  # standard errors by which a candidate must beat the default
NEGLIGIBLE = 0.005  # a difference that counts for nothing, either way
# A smaller panel must also be shown to lose less than this margin, by a one-sided test at 5%. The
# rule was settled on the development sets, by benchmarks/validation/panel_size.py.
MARGIN, ONE_SIDED = 0.02, 1.645
# The bootstrap refits nothing, so it misses that each row also trained the models of the others,
# and that the final model is another one. The factor was settled on simulations.
WIDENING = 1.4


@dataclass(frozen=True)
class OutOfFold:
    """Several models' predictions for rows that they did not see, in parts that are scored apart.

    A part is a round of folds; for survival it is one fold, since two models' risks share no scale.
    """

    data: Dataset
    rows: Sequence[np.ndarray]
    scores: Sequence[np.ndarray]  # (models, rows, outputs)

    @classmethod
    def of(cls, data: Dataset, models: Sequence[Sequence[Evaluation]], round_size: int) -> Self:
        step = round_size if data.outcome.has_common_scale else 1
        parts = [slice(start, start + step) for start in range(0, len(models[0]), step)]
        return cls(
            data,
            [np.concatenate([each.rows for each in models[0][part]]) for part in parts],
            [
                np.array([np.concatenate([_only(each) for each in own[part]]) for own in models])
                for part in parts
            ],
        )

    def within(self, sites: np.ndarray | None) -> Self:
        """Return the predictions as they are scored within sites, which then cannot help them."""
        if sites is None or not np.ptp(sites[np.concatenate(self.rows)]):
            return self
        data, outcome = self.data, self.data.outcome
        parts = list(zip(self.rows, self.scores, strict=True))
        if (y := outcome.less_site_means(data.y, sites)) is not None:
            centred = [outcome.less_site_means(s.swapaxes(0, 1), sites[rows]) for rows, s in parts]
            scores = [np.asarray(each).swapaxes(0, 1) for each in centred]
            return type(self)(
                replace(data, target=replace(data.target, values=y)), self.rows, scores
            )
        parts = [(rows[own], s[:, own]) for rows, s in parts for own in members(sites[rows])]
        parts = [part for part in parts if outcome.can_score(data.y[part[0]])] or parts
        return type(self)(data, *zip(*parts, strict=True))

    def parts(self) -> list[Self]:
        """Return each part by itself."""
        pairs = zip(self.rows, self.scores, strict=True)
        return [replace(self, rows=[rows], scores=[scores]) for rows, scores in pairs]

    def whole(self, metric: str) -> np.ndarray:
        """Return each model's metric, with every row counted once."""
        return self.measured(metric, np.ones((1, self.data.shape[0])))[0]

    def measured(self, metric: str, weights: np.ndarray) -> np.ndarray:
        """Return the metric as (draws, models), for weights (draws, rows)."""
        values, sizes = [], []
        for rows, scores in zip(self.rows, self.scores, strict=True):
            own, y = weights[:, rows].astype(float), self.data.y[rows]
            values.append(self.data.outcome.scores(metric, y, scores, own))
            sizes.append(self.data.outcome.information(y, own))
        counted = np.where(np.isfinite(values), np.array(sizes)[:, :, None], 0)
        with np.errstate(invalid="ignore"):
            return (counted * np.nan_to_num(values, posinf=0, neginf=0)).sum(0) / counted.sum(0)


def _only(evaluation: Evaluation) -> np.ndarray:
    assert evaluation.scores is not None
    return evaluation.scores[0]


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% confidence interval."""

    value: float
    low: float
    high: float

    def is_better_than(self, other: float, metric: Metric) -> bool:
        return bool(self.low > other if metric.sign > 0 else self.high < other)

    def as_json(self) -> dict[str, float | None]:
        values = {"score": self.value, "ci_low": self.low, "ci_high": self.high}
        return {name: finite_or_none(value) for name, value in values.items()}


UNDEFINED = Interval(np.nan, np.nan, np.nan)


def finite_or_none(value: float | None) -> float | None:
    return value if value is not None and np.isfinite(value) else None


def interval_of(value: float, draws: np.ndarray) -> Interval:
    finite = draws[np.isfinite(draws)]
    low, high = np.quantile(finite, [ALPHA / 2, 1 - ALPHA / 2]) if len(finite) else (np.nan,) * 2
    return Interval(float(value), float(min(low, value)), float(max(high, value)))


def score_interval(value: float, draws: np.ndarray, metric: Metric, data: Dataset) -> Interval:
    """Return the bootstrap's percentile interval, as `bounded` leaves it."""
    return bounded(interval_of(value, draws), metric, data)


def bounded(plain: Interval, metric: Metric, data: Dataset) -> Interval:
    """Return the interval inside the metric's range, and no narrower than Wilson's, since
    percentiles collapse near 100%."""
    value, low, high = np.clip(
        [plain.value, plain.low, plain.high], metric.low, metric.high
    ).tolist()
    if (
        metric.is_proportion
        and np.isfinite(value)
        and (trials := data.outcome.trials(metric.name, data.y))
    ):
        floor = wilson(value, data.units * trials)
        low, high = min(low, floor[0]), max(high, floor[1])
    return Interval(value, low, high)


def _widened(draws: np.ndarray) -> Interval:
    """Return the mean of a procedure's bootstrap scores, with their percentiles moved out."""
    mean = float(finite_mean(draws))
    return interval_of(mean, mean + WIDENING * (draws - mean))


def metric_unit(metric: Metric, data: Dataset) -> float:
    """Return the unit in which the rule's margins hold. Only RMSE has the outcome's."""
    return float(data.y.std()) if metric.name == "rmse" else 1.0


def variances(draws: np.ndarray) -> np.ndarray:
    """Return the variance of the finite draws along the first axis, or 0 without any."""
    return np.nan_to_num(finite_mean((draws - finite_mean(draws, 0)) ** 2, 0))


def difference_variances(draws: np.ndarray) -> np.ndarray:
    """Return the variance of the difference of each two columns, (columns, columns)."""
    centred = np.nan_to_num(draws - finite_mean(draws, 0), posinf=0, neginf=0)
    covariance = centred.T @ centred / max(np.isfinite(draws).any(axis=1).sum(), 1)
    own = covariance.diagonal()
    return (own[:, None] + own - 2 * covariance).clip(0)


def draws_for(data: Dataset, seed: int) -> np.ndarray:
    """Return how often each bootstrap sample takes each row, (draws, rows)."""
    rows = data.shape[0]
    return draw_counts(
        data.groups, rows, seed, np.clip(DRAWN_ROWS // rows, FEWEST_DRAWS, MOST_DRAWS)
    )


@dataclass(frozen=True)
class Rule:
    """The rule that chooses among candidates, which are the first columns of a table of scores.

    It keeps the default unless another is measurably better. It then takes that selector's smallest
    panel that is shown to lose little, and the first other form of it that is too.
    """

    selectors: np.ndarray
    sizes: np.ndarray
    default: int
    # (forms, candidates): the column of each candidate in each other form, the preferred first
    forms: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), int))

    def choices(
        self, gains: np.ndarray, errors: np.ndarray, may_lead: np.ndarray | bool = True
    ) -> np.ndarray:
        """Return the choice for each row of `gains`, in which larger is better.

        `errors` are the standard errors of the difference of each two columns.
        """
        gains, rows, count = (
            np.nan_to_num(gains, nan=-1e300),
            np.arange(len(gains)),
            len(self.sizes),
        )
        needed = np.maximum(MEASURABLE * errors[self.default], NEGLIGIBLE)
        sure = (gains - np.where(may_lead, needed, np.inf))[:, :count]
        sure[:, self.default] = gains[:, self.default]
        leader = np.where(sure.max(axis=1) > sure[:, self.default], sure.argmax(1), self.default)
        will_do = self.loses_little(gains[rows, leader, None] - gains, errors[leader])
        is_sibling = self.selectors == self.selectors[leader, None]
        chosen = plain = np.where(will_do[:, :count] & is_sibling, self.sizes, np.inf).argmin(
            axis=1
        )
        for columns in self.forms[::-1, plain] if len(self.forms) else ():
            losses = gains[rows, plain] - gains[rows, columns]
            chosen = np.where(self.loses_little(losses, errors[plain, columns]), columns, chosen)
        return chosen

    def loses_little(self, losses: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """Tell for each loss whether it is negligible, and passes a test of non-inferiority."""
        return (losses <= NEGLIGIBLE) & (losses + ONE_SIDED * errors < MARGIN)


@dataclass(frozen=True)
class Correction:
    """The rule's choice, and what the procedure that makes it scores on new rows."""

    folds: OutOfFold
    metric: Metric
    counts: np.ndarray  # (draws, rows): how often each bootstrap sample took each row
    choice: int
    choices: np.ndarray  # the rule's, on the rows that each bootstrap sample took

    @classmethod
    def of(cls, folds: OutOfFold, rule: Rule, metric: Metric, seed: int) -> Self:
        counts = draws_for(folds.data, seed)
        drawn = folds.measured(metric.name, counts)
        errors, unit = np.sqrt(difference_variances(drawn)), metric_unit(metric, folds.data)
        gains = metric.sign * np.vstack([folds.whole(metric.name), drawn])
        choices = rule.choices(gains / unit, errors / unit)
        return cls(folds, metric, counts, int(choices[0]), choices[1:])

    def by(self, metric: Metric) -> Self:
        """Return the same choices, scored by another metric."""
        return self if metric == self.metric else replace(self, metric=metric)

    @cached_property
    def plain(self) -> np.ndarray:
        """Return each model's cross-validated score."""
        return self.folds.whole(self.metric.name)

    @cached_property
    def left_out(self) -> np.ndarray:
        """Return each model's score on the rows that a bootstrap left out, (draws, models).

        On a third of the rows R² reads low, whatever was chosen. Only the choice should cost, so
        each model's scores are recentred on its plain score.
        """
        scores = self.folds.measured(self.metric.name, self.counts == 0)
        return scores + self.plain - finite_mean(scores, 0)

    @property
    def draws(self) -> np.ndarray:
        """Return the score of the whole procedure in each bootstrap sample."""
        return self.left_out[np.arange(len(self.choices)), self.choices]

    @property
    def score(self) -> Interval:
        """Return the estimate for new samples."""
        return bounded(_widened(self.draws), self.metric, self.folds.data)

    def gain_over(self, model: int) -> Interval:
        """Return the procedure's gain over that model, which is positive where it is better."""
        return _widened(self.metric.sign * (self.draws - self.left_out[:, model]))
