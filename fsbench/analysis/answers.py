"""The planned questions about one data set, answered in numbers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fsbench.analysis.cells import Cell
from fsbench.analysis.comparisons import (
    Lead,
    above_chance,
    against_best,
    against_reference,
    best_of,
    gap,
    reference_among,
)
from fsbench.analysis.expected import ArenaScores, expected_merits
from fsbench.analysis.resampling import draw_counts, finite_mean
from fsbench.analysis.statistics import ALPHA, Estimate
from fsbench.study.plan.panel_rules import COVARIATES, EVERYTHING

CORRECTION_DRAWS = 200
TIED_PART_OF_MARGIN = 0.1  # expected scores this close are a tie
AS_STABLE = 0.05  # a smaller difference in stability is noise


@dataclass(frozen=True)
class Finding:
    """A one-sided test, with the cell that speaks best for a yes."""

    cell: Cell
    gain: Estimate
    p: float

    @property
    def is_yes(self) -> bool:
        return self.p < ALPHA


@dataclass(frozen=True)
class Advice:
    cell: Cell
    ground: str  # only, best, highest, arena, most stable or fastest
    among: int  # how many selectors tie with it, or else cannot be told from the best
    highest: Cell  # the selector with the best mean on this table


@dataclass(frozen=True)
class Answers:
    cells: Sequence[Cell]  # of one data set and one classifier
    top: int  # the size at which selectors are compared
    reference: str
    margin: float
    arena: ArenaScores = field(default_factory=dict)
    is_from_store: bool = False

    @cached_property
    def selectors(self) -> list[Cell]:
        """Return the selectors' cells. Random features count only where there is nothing else."""
        every = [cell for cell in self.cells if cell.is_selection]
        return [cell for cell in every if not cell.is_random] or every

    @cached_property
    def at_size(self) -> list[Cell]:
        return [cell for cell in self.selectors if cell.top == self.top] or self.selectors

    @cached_property
    def finished(self) -> list[Cell]:
        """Return the selectors' cells that may be recommended.

        In a study all runs have finished. The store cannot tell an interrupted run from one that
        was asked for fewer repeats, so there only those with the most repeats count.
        """
        return [cell for cell in self.selectors if cell.repeats >= self._fewest_repeats]

    @property
    def unfinished(self) -> list[Cell]:
        return [cell for cell in self.selectors if cell not in self.finished]

    @cached_property
    def _fewest_repeats(self) -> int:
        return max(cell.repeats for cell in self.selectors) if self.is_from_store else 0

    @cached_property
    def winner(self) -> Cell:
        return best_of(self.finished)

    def _planned(self, cells: Sequence[Cell], test: Callable[[Cell], Estimate]) -> Finding:
        """Half of α goes to the reference at the chosen size, and half to all the others."""
        planned, findings = reference_among(self.at_size, self.reference), []
        for cell in cells:
            if planned not in cells or len(cells) == 1:
                factor = len(cells)
            else:
                factor = 2 if cell is planned else 2 * (len(cells) - 1)
            gain = test(cell)
            findings.append(Finding(cell, gain, min(factor * gain.p_above, 1.0)))
        return min(
            findings,
            key=lambda it: (
                math.isnan(it.p),
                not (it.is_yes and it.cell is planned),
                it.p,
                -it.gain.value,
            ),
        )

    @cached_property
    def signal(self) -> Finding:
        return self._planned(
            [cell for cell in self.cells if not cell.is_random] or self.cells, above_chance
        )

    @property
    def lacks_signal(self) -> bool:
        """Tell whether signal was tested for, and not shown."""
        return not (self.signal.is_yes or math.isnan(self.signal.p))

    @cached_property
    def random(self) -> Cell | None:
        """Return the random features at the size at which selectors are compared."""
        return next((c for c in self.cells if c.is_random and c.top == self.top), None)

    def trails_random(self, cell: Cell) -> bool:
        """Tell whether a selector's mean is below that of random features."""
        drawn = next((c for c in self.cells if c.is_random and c.top == cell.top), None)
        return drawn is not None and gap(cell, drawn).value < 0

    @cached_property
    def over_random(self) -> Finding | None:
        drawn = self.random
        if not drawn or self.at_size[0].is_random:
            return None
        return self._planned(self.at_size, lambda cell: gap(cell, drawn))

    @cached_property
    def over_covariates(self) -> Finding | None:
        alone = next((cell for cell in self.cells if cell.run.method == COVARIATES), None)
        return self._planned(self.selectors, lambda cell: gap(cell, alone)) if alone else None

    @cached_property
    def leads(self) -> dict[Cell, Lead]:
        """Return the other selectors' leads over the reference, largest first."""
        leads = against_reference(self.at_size, self.reference)
        others = {cell: lead for cell, lead in leads.items() if cell is not lead.reference}
        return dict(sorted(others.items(), key=lambda pair: -pair[1].gap.value))

    @cached_property
    def losses(self) -> dict[Cell, Estimate]:
        """Return how far the best cell of each size is behind the best of all, smallest size
        first."""
        baselines = (c for c in self.cells if c.run.method == EVERYTHING)
        rivals = [*self.finished, *(c for c in baselines if c.repeats >= self._fewest_repeats)]
        best, sizes = best_of(rivals), sorted({cell.size for cell in rivals})
        leaders = [best_of([cell for cell in rivals if cell.size == size]) for size in sizes]
        return {cell: gap(best, cell) for cell in leaders if cell.size < best.size} | {
            best: Estimate(0.0, bound=0.0)
        }

    @cached_property
    def enough(self) -> Cell:
        """Return the smallest panel that is shown to be within the margin of the best."""
        return next(cell for cell, loss in self.losses.items() if loss.bound < self.margin)

    @cached_property
    def perhaps_enough(self) -> Cell:
        """Return the smallest panel whose mean is within the margin of the best."""
        return next(cell for cell, loss in self.losses.items() if loss.value < self.margin)

    @cached_property
    def advice(self) -> Advice:
        """Recommend the selector with the best expected score. Stability, then speed, break ties.

        Its size is that of `enough`, or the winner's if only all features are enough. The arena
        never promotes a selector that this table shows to be worse, or puts under random ones.
        """
        size = (self.enough if self.enough.is_selection else self.winner).size
        cells = [cell for cell in self.finished if cell.size == size]
        highest, standings = best_of(cells), against_best(cells)
        unbeaten = [cell for cell in cells if not standings[cell].is_beaten]
        eligible = [cell for cell in unbeaten if cell is highest or not self.trails_random(cell)]
        expected = expected_merits(cells, self.arena)
        least = max(expected[cell] for cell in eligible) - TIED_PART_OF_MARGIN * self.margin
        tied = [cell for cell in eligible if expected[cell] >= least]
        if len(tied) > 1:
            stability = {cell: np.nan_to_num(cell.stability.value) for cell in tied}
            stable = [c for c in tied if stability[c] >= max(stability.values()) - AS_STABLE]
            fastest = min(stable, key=lambda cell: cell.seconds)
            return Advice(fastest, "fastest" if stable[1:] else "most stable", len(tied), highest)
        if tied[0] is not highest:
            ground = "arena"
        elif unbeaten[1:]:
            ground = "highest"
        else:
            ground = "best" if cells[1:] else "only"
        return Advice(tied[0], ground, len(unbeaten), highest)

    @cached_property
    def corrected(self) -> float:
        """Return the winner's score, less what picking it among these cells added (after
        Tsamardinos et al., 2018): on the rows left out of a bootstrap sample, how far its winner
        falls behind it."""
        winner, cells = self.winner, self.finished
        if not cells[1:] or not all(cell.has_predictions for cell in cells):
            return math.nan
        data, sign = winner.run.data, winner.metric.sign
        drawn = draw_counts(data.groups, data.shape[0], winner.run.protocol.seed, CORRECTION_DRAWS)
        both = np.vstack([drawn, drawn == 0])
        merits = np.nan_to_num(sign * np.array([cell.drawn(both) for cell in cells]), nan=-np.inf)
        inside, outside = np.split(merits, 2, axis=1)
        picked = outside[inside.argmax(axis=0), np.arange(CORRECTION_DRAWS)]
        with np.errstate(invalid="ignore"):
            optimism = float(finite_mean(outside[cells.index(winner)] - picked))
        return winner.mean() - sign * max(optimism, 0.0)
