"""The score to expect of each selector, from this table and from the arena's other data sets."""

from collections.abc import Mapping, Sequence

import numpy as np

from fsbench.analysis.cells import Cell
from fsbench.analysis.comparisons import best_of, gap, shared_merits

# Mean scores on the arena's classification sets, by panel size, method and data set.
ArenaScores = Mapping[int, Mapping[str, Mapping[str, float]]]

FEWEST_SETS = 5


def expected_merits(cells: Sequence[Cell], arena: ArenaScores) -> dict[Cell, float]:
    """Return the merit to expect of each cell, of one data set and size, on new rows.

    This is an empirical Bayes estimate, w · measured + (1 - w) · usual, with w = τ² / (τ² + s²).
    τ² is how much a selector's lead varies between the arena's sets, and s² is its error here.
    A selector that the arena does not know is taken to be as good as the others on average.
    """
    merits = shared_merits(cells)
    known, scores = _arena_table(cells, arena)
    if len(known) < 2 or scores.shape[1] < FEWEST_SETS:
        return merits
    best = best_of(cells)
    errors = np.array([gap(best, cell).error for cell in cells if cell is not best])
    if not (errors > 0).any() or not np.isfinite(list(merits.values())).all():
        return merits
    noise = np.nanmean(errors**2) / 2  # a gap has the errors of two cells
    leads = scores - scores.mean(axis=0)
    spread = leads.var(axis=1, ddof=1).sum() / (len(known) - 1)
    weight = float(spread / (spread + noise))
    level = float(np.mean([merits[cell] for cell in known]))
    usual = dict(zip(known, leads.mean(axis=1).tolist(), strict=True))
    return {
        cell: weight * merit + (1 - weight) * (level + usual.get(cell, 0.0))
        for cell, merit in merits.items()
    }


def _arena_table(cells: Sequence[Cell], arena: ArenaScores) -> tuple[list[Cell], np.ndarray]:
    """Return the cells that the arena knows, and their scores on the other sets that all share."""
    first = cells[0]
    if not arena or not first.metric.is_proportion:  # the arena's leads are in points of accuracy
        return [], np.zeros((0, 0))
    at_size = arena[min(arena, key=lambda top: abs(top - first.size))]
    known = [cell for cell in cells if cell.run.method in at_size and not cell.run.variant]
    rows = [at_size[cell.run.method] for cell in known]
    shared = set.intersection(*map(set, rows)) if rows else set()
    sets = sorted(shared - {first.data})
    return known, np.array([[row[name] for name in sets] for row in rows])
