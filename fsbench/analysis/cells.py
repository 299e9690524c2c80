"""The measured cells of a study.

`fsbench evaluate` needs this module, so it imports nothing heavier than scipy.special.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fsbench.analysis.consensus import Consensus, consensus
from fsbench.analysis.resampling import can_resample, draw_counts, drawn_scores, finite_mean
from fsbench.analysis.stability import mean_jaccard, nogueira
from fsbench.analysis.statistics import ALPHA, DECIMALS, Estimate, corrected_mean, wilson
from fsbench.core.ranking import count_tied
from fsbench.data.summary import DatasetSummary
from fsbench.outcomes.metrics import Metric, nmi_by_chance
from fsbench.outcomes.registry import METRIC_NAMED
from fsbench.store.records import Evaluation, Selection
from fsbench.study.plan.panel_rules import RANDOM, OwnSet, PanelRule
from fsbench.study.results import Results, Run

MADE_BY = "fsbench {fsbench} on {hardware}, with torch {torch} and numpy {numpy}"
MOST_CURVE_POINTS = 100


class LossCurve(NamedTuple):
    epochs: int
    losses: list[float]  # the means of near-equal stretches of those epochs


@dataclass(frozen=True, eq=False)
class Cell:
    """One run at one panel size, scored by one classifier or by the mean of several.

    A method that takes a metric uses the run's own if it gets none.
    """

    run: Run
    rule: PanelRule
    classifiers: tuple[str, ...]

    @property
    def top(self) -> int:
        """Return the panel's size, or 0 for a method's own set, whose size varies."""
        return self.rule.size

    @property
    def size(self) -> float:
        is_own = isinstance(self.rule, OwnSet)
        return round(float(np.mean([len(p) for p in self.panels])), 2) if is_own else self.top

    @property
    def data(self) -> str:
        return self.run.data.name

    @property
    def label(self) -> str:
        return self.run.label

    @property
    def metric(self) -> Metric:
        return METRIC_NAMED[self.run.metric]

    def metric_called(self, name: str) -> Metric:
        """Return the metric of this name, or for no name the one that decides."""
        return self.metric if name in ("", self.metric.name) else METRIC_NAMED[name]

    @property
    def is_selection(self) -> bool:
        return self.rule.selects

    @property
    def is_random(self) -> bool:
        return self.run.method == RANDOM

    @cached_property
    def repeats(self) -> int:
        return min(len(self.run.evaluations[self.rule, name]) for name in self.classifiers)

    def evaluations(self, repeats: int | None = None) -> list[Evaluation]:
        rows = (self.run.evaluations[self.rule, name] for name in self.classifiers)
        return [each for row in rows for each in row[: repeats or self.repeats]]

    @property
    def selections(self) -> Sequence[Selection]:
        return self.run.selections.get(self.rule, [])[: self.repeats]

    @cached_property
    def panels(self) -> list[np.ndarray]:
        return self.run.panels(self.rule)[: self.repeats]

    @cached_property
    def correction(self) -> float:
        return self.run.protocol.correction(self.run.splits[: self.repeats])

    def scores(self, metric: str = "") -> np.ndarray:
        """Return one score for each repeat; NaN where its test rows leave it undefined."""
        found = [
            each.metrics.get(metric or self.run.metric, math.nan) for each in self.evaluations()
        ]
        return np.reshape(found, (len(self.classifiers), -1)).mean(axis=0)

    def mean(self, metric: str = "") -> float:
        return round(float(finite_mean(self.scores(metric))), DECIMALS)

    def merit(self, metric: str = "") -> float:
        """Return the mean score, signed so that larger is better."""
        mean = self.metric_called(metric).sign * self.mean(metric)
        return -math.inf if math.isnan(mean) else mean

    def chance(self, metric: str = "") -> float:
        """Return the chance level."""
        data = self.run.data
        if self.metric_called(metric).is_for_clusters and len(data.y):
            return self._clustering_chance
        return data.outcome.chance(metric or self.run.metric, data.y)

    @cached_property
    def _clustering_chance(self) -> float:
        """Return the NMI of random clusters of the same sizes, which on few rows is far from 0."""
        y, scored = self.run.data.y, (each for each in self.evaluations() if len(each.rows))
        return float(
            finite_mean(np.array([nmi_by_chance(y[e.rows], e.predictions[0]) for e in scored]))
        )

    def trials(self, metric: str = "") -> float:
        """Return the independent trials behind a proportion: about the rows or groups that were
        ever tested."""
        data, tested = (
            self.run.data,
            np.unique(np.concatenate([s.test for s in self.run.splits[: self.repeats]])),
        )
        if not len(data.y):
            return data.shape[0]
        units = len(tested if data.groups is None else np.unique(data.groups[tested]))
        return units * data.outcome.trials(metric or self.run.metric, data.y[tested])

    def drawn(self, counts: np.ndarray, metric: str = "", repeats: int | None = None) -> np.ndarray:
        """Return its mean score on each bootstrap sample."""
        each = self.drawn_each(counts, metric or self.run.metric, repeats or self.repeats)
        return finite_mean(each, axis=0)

    def drawn_each(self, counts: np.ndarray, metric: str, repeats: int) -> np.ndarray:
        return drawn_scores(self.run.data, self.evaluations(repeats), metric, counts)

    def can_resample(self, metric: str = "") -> bool:
        return can_resample(self.run.data, self.evaluations(), metric or self.run.metric)

    @property
    def has_predictions(self) -> bool:
        """Tell whether any bootstrap sample of the rows can be scored."""
        return self.can_resample()

    def test_counts(self) -> np.ndarray:
        """Return bootstrap samples of the first split's test rows, (samples, all rows)."""
        data, test = self.run.data, self.run.splits[0].test
        drawn = draw_counts(
            None if data.groups is None else data.groups[test], len(test), self.run.protocol.seed
        )
        counts = np.zeros((len(drawn), data.shape[0]), np.float32)
        counts[:, test] = drawn
        return counts

    def interval(self, metric: str = "") -> tuple[float, float]:
        """Return the 95% confidence interval; that of a proportion is at least Wilson's."""
        kind, mean = self.metric_called(metric), self.mean(metric)
        scores = self.scores(metric)
        if math.isnan(mean):
            return mean, mean
        if not self.run.protocol.has_one_test_set:
            estimate = corrected_mean(scores[np.isfinite(scores)], self.correction)
            low, high = estimate.low, estimate.high
        elif kind.name != "accuracy" and self.can_resample(metric):
            low, high = np.nanquantile(
                self.drawn(self.test_counts(), metric), [ALPHA / 2, 1 - ALPHA / 2]
            )
        else:
            low, high = mean, mean
        if kind.is_proportion and not math.isnan(low):
            floor = wilson(mean, self.trials(metric))
            low, high = min(low, floor[0]), max(high, floor[1])
        low, high = np.clip([low, high], kind.low, kind.high).tolist()
        return low, high

    @property
    def jaccard(self) -> float:
        return mean_jaccard(self.panels) if self.is_selection else math.nan

    @cached_property
    def stability(self) -> Estimate:
        return (
            nogueira(self.panels, self.run.data.shape[1])
            if self.is_selection
            else Estimate(math.nan)
        )

    @property
    def seconds(self) -> float:
        return _mean([selection.seconds for selection in self.selections])

    @cached_property
    def loss_curve(self) -> LossCurve | None:
        """Return the mean training loss over the repeats, if the method stores one."""
        curves = [np.ravel(fit.details.get("loss", ())) for fit in self.selections]
        if (epochs := min(map(len, curves), default=0)) < 2:
            return None
        mean = np.mean([curve[:epochs] for curve in curves], axis=0)
        stretches = np.array_split(mean, min(epochs, MOST_CURVE_POINTS))
        return LossCurve(epochs, [float(f"{each.mean():.4g}") for each in stretches])

    @cached_property
    def consensus(self) -> Consensus:
        data = self.run.data
        X = None if isinstance(data, DatasetSummary) else data.values
        return consensus(self.selections, self.top, self.run.protocol.seed, X)

    @cached_property
    def consensus_panel(self) -> list[tuple[str, float]]:
        """Return the name and selection frequency of each feature of the consensus panel."""
        panel, frequency, *_ = self.consensus
        return [(self.run.data.feature_names[j], float(frequency[j])) for j in panel]

    @property
    def true_found(self) -> float:
        """Return how many of the true features a panel holds, on average, where those are known."""
        truth = self.run.data.informative
        return math.nan if truth is None else _mean([np.isin(truth, p).sum() for p in self.panels])

    @property
    def true_features(self) -> float:
        truth = self.run.data.informative
        return math.nan if truth is None else len(truth)

    @property
    def made_by(self) -> str:
        """Return the versions and the machine that made its first fit."""
        return MADE_BY.format_map(self.selections[0].environment)

    @property
    def tied(self) -> float:
        """Return how many features of a panel a tie-break put there, on average."""
        return _mean([count_tied(one.levels, self.top) for one in self.selections])

    @property
    def filled(self) -> float:
        """Return how many features of a panel the method did not choose itself, on average."""
        chosen = [self.top if one.chosen is None else one.chosen for one in self.selections]
        return _mean([max(self.top - count, 0) for count in chosen])


def _mean(values: Sequence[float]) -> float:
    return float(np.mean(values)) if values else math.nan


def cells_of(run: Run) -> list[Cell]:
    return [
        Cell(run, rule, (name,)) for rule in run.rules for of, name in run.evaluations if of == rule
    ]


def measured_cells(results: Results) -> list[Cell]:
    return [cell for run in results.runs for cell in cells_of(run)]
