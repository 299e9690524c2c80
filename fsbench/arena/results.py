"""What the arena keeps of one selector on one task, rounded as the package holds it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from fsbench.analysis.cells import Cell
from fsbench.analysis.resampling import finite_mean
from fsbench.arena.tasks import Task
from fsbench.planted.recovery import RecoveryCell
from fsbench.study.results import Run

SCORE_DECIMALS, PROPORTION_DECIMALS = 5, 3
ALL_FEATURES = 0  # stands for the size of the control that selects nothing


class AtSize(NamedTuple):
    scores: np.ndarray  # (predictors, splits); the truth track has one row, of its trials
    stability: float
    true_share: float  # of the panel, where the true features are known

    @property
    def mean(self) -> float:
        return float(finite_mean(self.scores))

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> Self:
        scores, first = np.array([cell.scores() for cell in cells]), cells[0]
        proportions = np.round(
            [first.stability.value, first.true_found / first.top], PROPORTION_DECIMALS
        )
        stability, true_share = proportions.tolist()
        return cls(scores.round(SCORE_DECIMALS), stability, true_share)


@dataclass(frozen=True)
class Result:
    sizes: Mapping[int, AtSize]  # one that the method cannot rank is absent
    seconds: float  # for the fits of one split
    made_by: str  # the versions and the machine

    def at(self, top: int) -> AtSize | None:
        return self.sizes.get(top) or self.sizes.get(ALL_FEATURES)

    @classmethod
    def of(cls, run: Run, task: Task, predictors: Sequence[str]) -> Self:
        sizes, fits = {}, dict[int, float]()
        for rule in run.rules:
            cells = [Cell(run, rule, (name,)) for name in predictors]
            cells = cells or [RecoveryCell(run, rule, (), task.trials)]
            sizes[rule.size if rule.selects else ALL_FEATURES] = AtSize.of(cells)
            fits |= {id(fit): fit.seconds for fit in run.selections[rule]}
        seconds = sum(fits.values()) / len(run.splits) if rule.selects else math.nan
        return cls(sizes, float(f"{seconds:.3g}"), cells[0].made_by)
