"""Paired comparisons of cells. A gap is positive where the first cell is the better."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fsbench.analysis.cells import Cell
from fsbench.analysis.resampling import finite_mean
from fsbench.analysis.statistics import (
    ALPHA,
    DECIMALS,
    Estimate,
    corrected_mean,
    holm,
    wilcoxon_p,
    with_error,
)
from fsbench.core.grouping import grouped

LARGE_TEST_SET = 200


def pairs_rows(*cells: Cell, metric: str = "") -> bool:
    """Tell whether tests pair the rows of one test set, in place of splits.

    Such a test speaks of these fitted models, not of the methods.
    """
    run, is_once = cells[0].run, min(cell.repeats for cell in cells) == 1
    is_large = is_once and len(run.splits[0].test) >= LARGE_TEST_SET
    return (run.protocol.has_one_test_set or is_large) and all(
        c.can_resample(metric) for c in cells
    )


def gap(first: Cell, second: Cell, metric: str = "") -> Estimate:
    """Return the first cell's lead over the second, on the repeats that they share."""
    shorter = min(first, second, key=lambda one: one.repeats)
    sign = first.metric_called(metric).sign
    J = shorter.repeats
    gaps = sign * (first.scores(metric)[:J] - second.scores(metric)[:J])
    if not len(gaps := gaps[np.isfinite(gaps)]):
        return Estimate(math.nan)
    if not pairs_rows(first, second, metric=metric):
        return corrected_mean(gaps, shorter.correction)
    counts = first.test_counts()
    drawn = first.drawn(counts, metric, J) - second.drawn(counts, metric, J)
    return with_error(
        float(gaps.mean()), float(np.nanstd(drawn)), max(shorter.trials(metric) - 1, 1)
    )


def above_chance(cell: Cell) -> Estimate:
    """Return the cell's lead over the chance level.

    Its standard error is at least that of random guesses on as many rows.
    """
    chance = cell.chance()
    gains = cell.metric.sign * (cell.scores() - chance)
    if not len(gains := gains[np.isfinite(gains)]):
        return Estimate(math.nan)
    least = math.sqrt(chance * (1 - chance) / cell.trials()) if cell.metric.is_proportion else 0.0
    if not pairs_rows(cell):
        return corrected_mean(gains, cell.correction, least)
    error = max(float(np.nanstd(cell.drawn(cell.test_counts()))), least)
    return with_error(float(gains.mean()), error, max(cell.trials() - 1, 1))


def shared_merits(group: Sequence[Cell], metric: str = "") -> dict[Cell, float]:
    """Return each cell's merit, where larger is better.

    A cell with fewer repeats gets no credit for having had easy splits.
    """
    most = max(cell.repeats for cell in group)
    usual = finite_mean(np.array([c.scores(metric) for c in group if c.repeats == most]), axis=0)
    sign = group[0].metric_called(metric).sign

    def merit(cell: Cell) -> float:
        ease = np.nan_to_num(finite_mean(usual[: cell.repeats]) - finite_mean(usual))
        return round(cell.merit(metric) - sign * float(ease), DECIMALS)

    return {cell: merit(cell) for cell in group}


def best_of(group: Sequence[Cell], metric: str = "") -> Cell:
    merits = shared_merits(group, metric)
    return max(group, key=lambda cell: (merits[cell], cell.repeats, -cell.size))


@dataclass(frozen=True)
class Standing:
    """A cell against the best of its group."""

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


def against_best(group: Sequence[Cell], metric: str = "") -> dict[Cell, Standing]:
    """Test each cell of one data set against the highest; those tests are Holm's family."""
    best, merits = best_of(group, metric), shared_merits(group, metric)
    others = [cell for cell in group if cell is not best]
    gaps = [gap(best, cell, metric) for cell in others]
    standings = {best: Standing(best, True, Estimate(0.0), math.nan)}
    for cell, behind, p in zip(others, gaps, holm([each.p for each in gaps]), strict=True):
        standings[cell] = Standing(best, merits[cell] == merits[best], behind, p)
    return standings


def _groups(cells: Iterable[Cell]) -> Iterable[list[Cell]]:
    selectors = (cell for cell in cells if cell.is_selection)
    return grouped(selectors, lambda cell: (cell.data, cell.top, cell.classifiers)).values()


def standings(cells: Iterable[Cell], metric: str = "") -> dict[Cell, Standing]:
    """Test each selector against the best for its data set, panel size and classifier."""
    return {c: it for group in _groups(cells) for c, it in against_best(group, metric).items()}


def reference_among(cells: Iterable[Cell], name: str) -> Cell | None:
    """Return the cell of the named method; of several settings, the plainest."""
    named = (cell for cell in cells if cell.run.answers_to(name))
    return min(named, key=lambda cell: (cell.label != name, len(cell.run.variant)), default=None)


@dataclass(frozen=True)
class Lead:
    """Over the reference. Its p-value is adjusted for the other selectors."""

    reference: Cell
    gap: Estimate

    @property
    def is_ahead(self) -> bool:
        return self.gap.p < ALPHA and self.gap.value > 0


def against_reference(cells: Sequence[Cell], name: str) -> dict[Cell, Lead]:
    """Test each cell against the reference.

    The selectors at one size are one family of tests, and each baseline is tested alone. A cell
    without a counterpart of its own size meets the reference at the nearest.
    """
    leads = {}
    for same in grouped(cells, lambda cell: (cell.data, cell.classifiers)).values():
        for family in grouped(
            same, lambda c: (c.top, (c.is_selection and not c.is_random) or c.label)
        ).values():
            size = family[0].size
            nearest = sorted((c for c in same if c.top), key=lambda c: abs(c.size - size))
            if not (found := reference_among(nearest, name)):
                continue
            others = [cell for cell in family if cell is not found]
            gaps = [gap(cell, found) for cell in others]
            for cell, lead, p in zip(others, gaps, holm([each.p for each in gaps]), strict=True):
                leads[cell] = Lead(found, replace(lead, p=p))
            leads.setdefault(found, Lead(found, Estimate(0.0)))
    return leads


def across_sets(gaps: dict[str, np.ndarray]) -> dict[str, Estimate]:
    """Return each selector's mean gap over independent data sets, with Holm's adjustment.

    Gaps differ widely between sets, which suits the signed-rank test. With too few sets for that
    ever to reject, the t test serves.
    """
    estimates = {label: corrected_mean(values, 0) for label, values in gaps.items()}
    p = [
        wilcoxon_p(values)
        if len(gaps) * 2.0 ** (1 - len(values)) < ALPHA / 2
        else estimates[label].p
        for label, values in gaps.items()
    ]
    return {label: replace(estimates[label], p=q) for label, q in zip(gaps, holm(p), strict=True)}
