"""Centred log-ratios of each sample's relative abundances."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from fsbench.core.matrices import Matrix, dense, row_blocks
from fsbench.core.parameters import Positive
from fsbench.pipeline.rows import Rows
from fsbench.pipeline.steps.base import Step, StepFormula, among_columns

FLOOR_QUANTILE = 0.05
FORMAT_1_PSEUDOCOUNT = 0.5


@dataclass(frozen=True)
class CentredLogRatios(Step):
    """Each value becomes ln(its relative abundance + floor), less the row's mean of these.

    Dropped features count in neither the total nor the mean, and become zero. Without a floor, as
    in a model of format 1, ½ is added to the values themselves.
    """

    floor: Positive | None = None
    dropped: tuple[int, ...] = ()

    name = "clr"
    about = (
        "centred log-ratios of each sample's relative abundances, after adding the 5th percentile "
        "of the non-zero ones"
    )
    needs_whole_rows = True
    revision = 2

    @classmethod
    def fit(cls, rows: Rows, proportion: float) -> Self:
        return cls.fit_without(rows, proportion, ())

    @classmethod
    def fit_without(cls, rows: Rows, proportion: float, dropped: tuple[int, ...]) -> Self:
        """Drop the features that were never seen too: they would only repeat the row's centre."""
        X = _dense(rows.X)
        is_kept = (X > 0).any(axis=0) & ~among_columns(X, dropped)
        return cls(floor_of(X, is_kept), tuple(np.flatnonzero(~is_kept).tolist()))

    def transform(self, X: Matrix) -> Matrix:
        self.require_counts(X)
        X = _dense(X)
        if self.floor is None:
            return _centred(np.log(X + FORMAT_1_PSEUDOCOUNT))
        result, is_kept = np.zeros_like(X), ~among_columns(X, self.dropped)
        for block, prepared in zip(row_blocks(X), row_blocks(result), strict=True):
            prepared[:, is_kept] = _centred(np.log(_proportions(block[:, is_kept]) + self.floor))
        return result

    def arithmetic(
        self, value: Callable[[str], str], suffix: str, among: str, column: int | None
    ) -> StepFormula:
        def logged(name: str) -> str:
            if self.floor is None:
                return f"ln({value(name)} + {FORMAT_1_PSEUDOCOUNT})"
            return f"ln({value(name)} / total{suffix} + {self.floor:.10g})"

        if self.dropped:
            among += ", but for those whose share is 0 in the model file's profile"
        lines = [f"centre{suffix} = the mean of {logged('the value')} {among}"]
        if self.floor is not None:
            lines.insert(0, f"total{suffix} = the sum of {value('the value')} {among}")
        return StepFormula(f"({logged('{}')} - centre{suffix})", "\n".join(lines))

    def relative_abundances(self, X: Matrix) -> np.ndarray:
        """A feature matters by its part in the centre or in the total, whichever is larger."""
        is_kept = ~among_columns(X, self.dropped)
        proportions = np.zeros(X.shape[1])
        in_total = np.nan_to_num(_proportions(_dense(X)[:, is_kept])).mean(axis=0)
        proportions[is_kept] = np.maximum(in_total, 1 / max(is_kept.sum(), 1))
        return proportions / proportions.sum()


def floor_of(X: np.ndarray, is_kept: np.ndarray) -> float:
    """Return a low quantile of the non-zero relative abundances among the kept columns."""
    blocks = (_proportions(block[:, is_kept]) for block in row_blocks(X))
    seen = np.concatenate([proportions[proportions > 0] for proportions in blocks])
    return float(np.quantile(seen, FLOOR_QUANTILE)) if len(seen) else 1.0


def _dense(X: Matrix) -> np.ndarray:
    return dense(X, "clr, which fills in every zero,", "Use cpm.")


def _proportions(X: np.ndarray) -> np.ndarray:
    totals = np.nansum(X, axis=1, keepdims=True, dtype=np.float64)
    return X / np.where(totals > 0, totals, 1)


def _centred(logs: np.ndarray) -> np.ndarray:
    known = (~np.isnan(logs)).sum(axis=1, keepdims=True).clip(1)
    return logs - (np.nansum(logs, axis=1, keepdims=True) / known).astype(logs.dtype)
