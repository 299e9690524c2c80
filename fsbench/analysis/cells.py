"""The measured cells of a study, how each stands against the best, and their rows in a CSV.

`fsbench evaluate` needs this module alone, so it imports nothing heavier than scipy.special.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fsbench.analysis.stability import mean_jaccard, nogueira
from fsbench.analysis.statistics import ALPHA, DECIMALS, Estimate, corrected_mean, holm
from fsbench.core.grouping import grouped
from fsbench.core.ranking import count_tied
from fsbench.outcomes.classes import METRICS
from fsbench.store.records import Selection
from fsbench.study.cuts import Cut
from fsbench.study.results import Results, Run

EVALUATE_COLUMNS = (
    *("data", "method", "variant", "top", "classifier", "repeats"),
    *("accuracy", "std", "ci_low", "ci_high", "balanced_accuracy"),
    *("precision", "recall", "f1", "auc"),
)
FURTHER_COLUMNS = (
    *("best", "behind_best", "behind_low", "behind_high", "p_value", "p_holm"),
    *("jaccard", "nogueira", "nogueira_low", "nogueira_high", "train_seconds"),
    *("true_found", "true_features", "tied", "split", "seed", "device", "shortcuts"),
)


@dataclass(frozen=True, eq=False)
class Cell:
    """One run at one panel size, scored by one classifier or by the mean of several."""

    run: Run
    cut: Cut
    classifiers: tuple[str, ...]

    @property
    def top(self) -> int:
        return self.cut.size

    @property
    def data(self) -> str:
        return self.run.data.name

    @property
    def label(self) -> str:
        return self.run.label

    @property
    def is_selection(self) -> bool:
        return self.cut.selects

    @cached_property
    def repeats(self) -> int:
        return min(len(self.run.evaluations[self.cut, name]) for name in self.classifiers)

    @property
    def selections(self) -> Sequence[Selection]:
        return self.run.selections[self.cut][: self.repeats]

    @property
    def panels(self) -> list[np.ndarray]:
        return self.run.panels(self.cut)[: self.repeats]

    @cached_property
    def test_to_train(self) -> float:
        splits = self.run.splits[: self.repeats]
        return sum(len(split.test) for split in splits) / sum(len(split.train) for split in splits)

    def scores(self, metric: str = "accuracy") -> np.ndarray:
        """One score for each repeat."""
        evaluations = (self.run.evaluations[self.cut, name] for name in self.classifiers)
        table = [[one.metrics[metric] for one in row[: self.repeats]] for row in evaluations]
        return np.mean(table, axis=0)

    def mean(self, metric: str = "accuracy") -> float:
        return round(float(self.scores(metric).mean()), DECIMALS)

    def interval(self, metric: str = "accuracy") -> tuple[float, float]:
        estimate = corrected_mean(self.scores(metric), self.test_to_train)
        low, high = np.clip([estimate.low, estimate.high], 0, 1).tolist()
        return low, high

    @property
    def jaccard(self) -> float:
        return mean_jaccard(self.panels) if self.is_selection else math.nan

    @cached_property
    def stability(self) -> Estimate:
        if not self.is_selection:
            return Estimate(math.nan)
        return nogueira(self.panels, self.run.data.X.shape[1])

    @property
    def seconds(self) -> float:
        return float(np.mean([selection.seconds for selection in self.selections]))

    @property
    def true_found(self) -> float:
        """How many of generated data's true features a panel holds, on average."""
        truth = self.run.data.informative
        if truth is None:
            return math.nan
        return float(np.mean([np.isin(truth, panel).sum() for panel in self.panels]))

    @property
    def tied(self) -> float:
        """How many features of a panel a tie-break put there, on average."""
        return float(np.mean([count_tied(one.levels, self.top) for one in self.selections]))

    @property
    def filled(self) -> float:
        """How many features of a panel the method did not choose itself, on average."""
        chosen = [self.top if one.chosen is None else one.chosen for one in self.selections]
        return float(np.mean([max(self.top - count, 0) for count in chosen]))


@dataclass(frozen=True)
class Standing:
    """A cell against the best of its group, on the repeats that they share."""

    best: Cell
    is_best: bool  # also where it equals the best
    behind: Estimate
    p_holm: float

    @property
    def is_tested(self) -> bool:
        return not math.isnan(self.p_holm)

    @property
    def is_beaten(self) -> bool:
        return self.p_holm < ALPHA and self.behind.value > 0


def against_best(group: Sequence[Cell], metric: str = "accuracy") -> dict[Cell, Standing]:
    """Test each cell of one data set against the highest; those tests are Holm's family."""
    best = max(group, key=lambda cell: (cell.mean(metric), cell.repeats, -cell.top))
    others = [cell for cell in group if cell is not best]
    gaps = [_behind(best, cell, metric) for cell in others]
    standings = {best: Standing(best, True, Estimate(0.0), math.nan)}
    for cell, gap, p in zip(others, gaps, holm([gap.p for gap in gaps]), strict=True):
        standings[cell] = Standing(best, cell.mean(metric) == best.mean(metric), gap, p)
    return standings


def _behind(best: Cell, cell: Cell, metric: str) -> Estimate:
    shorter = min(best, cell, key=lambda one: one.repeats)
    J = shorter.repeats
    return corrected_mean(best.scores(metric)[:J] - cell.scores(metric)[:J], shorter.test_to_train)


def standings(cells: Iterable[Cell], metric: str = "accuracy") -> dict[Cell, Standing]:
    """Each selector against the best for its data set, panel size and classifier."""
    selectors = (cell for cell in cells if cell.is_selection)
    groups = grouped(selectors, lambda cell: (cell.data, cell.top, cell.classifiers))
    return {
        cell: standing
        for group in groups.values()
        for cell, standing in against_best(group, metric).items()
    }


def cells_of(run: Run) -> list[Cell]:
    return [
        Cell(run, cut, (name,)) for cut in run.cuts for of, name in run.evaluations if of == cut
    ]


def measured_cells(results: Results) -> list[Cell]:
    return [cell for run in results.runs for cell in cells_of(run)]


def cell_rows(results: Results) -> list[dict[str, Any]]:
    """One row for each measured cell: EVALUATE_COLUMNS, then FURTHER_COLUMNS; NaN if undefined."""
    cells = measured_cells(results)
    standing_of = standings(cells)
    return [_row(cell, standing_of.get(cell), results.seed) for cell in cells]


def evaluation_row(cell: Cell) -> dict[str, Any]:
    row = cell.run.names | {metric: cell.mean(metric) for metric in METRICS}
    row |= {"top": cell.top, "classifier": cell.classifiers[0], "repeats": cell.repeats}
    row["std"] = float(cell.scores().std(ddof=1)) if cell.repeats > 1 else math.nan
    row["ci_low"], row["ci_high"] = cell.interval()
    return {column: row[column] for column in EVALUATE_COLUMNS}


def _row(cell: Cell, standing: Standing | None, seed: int) -> dict[str, Any]:
    run, truth = cell.run, cell.run.data.informative
    behind = standing.behind if standing else Estimate(math.nan)
    devices = {selection.environment.get("device", "") for selection in cell.selections}
    return evaluation_row(cell) | {
        "best": standing.best.label if standing else "",
        "behind_best": behind.value,
        "behind_low": behind.low,
        "behind_high": behind.high,
        "p_value": behind.p,
        "p_holm": standing.p_holm if standing else math.nan,
        "jaccard": cell.jaccard,
        "nogueira": cell.stability.value,
        "nogueira_low": cell.stability.low,
        "nogueira_high": cell.stability.high,
        "train_seconds": cell.seconds,
        "true_found": cell.true_found,
        "true_features": math.nan if truth is None else len(truth),
        "tied": cell.tied,
        "split": str(run.shares),
        "seed": seed,
        "device": "; ".join(sorted(devices)),
        "shortcuts": "; ".join(run.shortcuts),
    }
