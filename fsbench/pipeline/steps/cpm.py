"""Logged counts per million."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fsbench.core.matrices import Matrix, entries, is_sparse, with_entries
from fsbench.pipeline.steps.base import Step, StepFormula, zeroed


@dataclass(frozen=True)
class CountsPerMillion(Step):
    name = "cpm"
    about = "log₂(1 + counts per million)"
    needs_whole_rows = True

    def transform(self, X: Matrix) -> Matrix:
        self.require_counts(X)
        totals = _without_gaps(X).sum(axis=1, dtype=np.float64)
        factors = (1e6 / np.where(totals > 0, totals, 1)).astype(X.dtype)
        by_entry = np.repeat(factors, np.diff(X.indptr)) if is_sparse(X) else factors[:, None]
        values = entries(X) * by_entry
        values += 1
        return with_entries(X, np.log2(values, out=values))

    def arithmetic(
        self, value: Callable[[str], str], suffix: str, among: str, column: int | None
    ) -> StepFormula:
        if self.spared:
            among += ", but for those that the model file lists as spared"
        return StepFormula(
            f"log2(1 + 1000000 * {value('{}')} / total{suffix})",
            f"total{suffix} = the sum of {value('the value')} {among}",
        )

    def relative_abundances(self, X: Matrix) -> np.ndarray:
        totals = _without_gaps(zeroed(X, self.spared)).sum(axis=0, dtype=np.float64)
        return totals / totals.sum()


def _without_gaps(X: Matrix) -> Matrix:
    return with_entries(X, np.nan_to_num(entries(X)))
