"""Fitting the steps of --prepare on training rows, block by block, and applying them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np

from fsbench.core.errors import InputError
from fsbench.core.matrices import Matrix, stacked
from fsbench.core.seeds import digest
from fsbench.data.checks.detection_limits import columns_with_low_zeros, zeros_may_be_low
from fsbench.data.checks.policy import refuse
from fsbench.data.checks.row_totals import TELLING_TOTALS
from fsbench.data.checks.value_kinds import value_kind
from fsbench.data.dataset import Dataset
from fsbench.data.undetected import count_undetected
from fsbench.pipeline.rows import Rows
from fsbench.pipeline.steps.base import Filter, Step, zeroed
from fsbench.pipeline.steps.below_limit import BelowLimit
from fsbench.pipeline.steps.panel_clr import PanelLogRatios
from fsbench.pipeline.steps.registry import AUTO, step_named
from fsbench.pipeline.steps.undetected import Undetected


@dataclass(frozen=True)
class BlockSteps:
    """The fitted steps of one block."""

    size: int
    steps: tuple[Step, ...]
    named: tuple[str, ...] = ()  # as --prepare would spell them

    @classmethod
    def fit(
        cls,
        rows: Rows,
        named: Sequence[str],
        *,
        keeps_zeros: bool = False,
        kept: Collection[int] = (),
        spared: Sequence[int] = (),
    ) -> Self:
        """Fit the named steps. No filter drops the `kept` columns, and no step changes the
        `spared` ones."""
        odd = tuple(spared)
        if AUTO in named:
            assay = np.delete(np.arange(rows.X.shape[1]), list(spared))
            found = value_kind(rows.X[:, assay] if spared else rows.X)
            named, odd = found.steps, tuple(sorted([*spared, *assay[list(found.odd)].tolist()]))
            if keeps_zeros and columns_with_low_zeros(rows.X, spared).any():
                named = [name for name in named if name != Undetected.name]
        if named:
            rows = replace(rows, X=zeroed(rows.X, odd))
        wanted = [step_named(text) for text in named]
        filters = [
            kind.fit(rows, proportion) for kind, proportion in wanted if issubclass(kind, Filter)
        ]
        filters = [each.keeping(kept) for each in filters]
        dropped = tuple(column for each in filters for column in each.dropped)
        steps: list[Step] = []
        for kind, proportion in wanted:
            if not issubclass(kind, Filter):
                if steps:
                    rows = replace(rows, X=steps[-1].apply(rows.X))
                steps.append(kind.fit_without(rows, proportion, dropped))
        sparing = (replace(step, spared=odd) for step in (*steps, *filters))
        return cls(rows.X.shape[1], tuple(sparing), tuple(named))

    @property
    def whole_row_steps(self) -> list[Step]:
        return [step for step in self.steps if step.needs_whole_rows]

    def within_panel(self, X: Matrix, columns: np.ndarray) -> Self:
        """Return the steps with log-ratios among these columns in place of any that need whole
        rows. X holds those columns of the training rows."""
        if not self.whole_row_steps:
            return self
        first = self.whole_row_steps[0]
        position = self.steps.index(first)
        before = self.steps[:position]
        after = [step for step in self.steps[position:] if not step.needs_whole_rows]
        for step in before:
            X = step.on_columns(columns).apply(X)
        dropped = {column for step in after if isinstance(step, Filter) for column in step.dropped}
        ratios = PanelLogRatios.of(X, columns, {*dropped, *first.spared})
        return replace(self, steps=(*before, replace(ratios, spared=first.spared), *after))

    def apply(self, X: Matrix, columns: np.ndarray | None = None) -> Matrix:
        """Prepare all columns, or only as much as these columns need."""
        steps = list(self.steps)
        if not any(isinstance(step, BelowLimit | Undetected) for step in steps):
            _refuse_undetected(X if columns is None or self.whole_row_steps else X[:, columns])
        if columns is not None:
            while any(step.needs_whole_rows for step in steps):
                X = steps.pop(0).apply(X)
            X, steps = X[:, columns], [step.on_columns(columns) for step in steps]
        for step in steps:
            X = step.apply(X)
        return X


@dataclass(frozen=True)
class FittedSteps:
    """The fitted steps of every block of a table."""

    blocks: tuple[BlockSteps, ...]

    def spans(self) -> list[range]:
        """Return each block's columns."""
        return _spans([block.size for block in self.blocks])

    @property
    def needs_whole_rows(self) -> bool:
        return any(block.whole_row_steps for block in self.blocks)

    def within_panel(self, X: Matrix, panel: np.ndarray) -> Self:
        """Return steps that need only the sorted `panel`, whose training rows X holds."""
        blocks = []
        for block, span in zip(self.blocks, self.spans(), strict=True):
            places = np.flatnonzero((span.start <= panel) & (panel < span.stop))
            blocks.append(block.within_panel(X[:, places], columns_in(span, panel)))
        return type(self)(tuple(blocks))

    def apply(self, X: Matrix, columns: np.ndarray | None = None) -> Matrix:
        """Return the preprocessed table, or these sorted columns of it."""
        parts = []
        for block, span in zip(self.blocks, self.spans(), strict=True):
            own = None if columns is None else columns_in(span, columns)
            if own is None or len(own):
                parts.append(block.apply(_block(X, span), own))
        return stacked(parts, axis=1) if parts else X[:, :0]


@dataclass(frozen=True)
class Preprocessing:
    """The steps as they were asked for, before any is fitted."""

    steps: tuple[str, ...] = ()
    blocks: tuple[int, ...] = ()  # the number of features in each, if there are several
    auto_revision: int = 1  # of the rules by which `auto` prepares this table
    seeks_zeros: bool = False  # whether training rows may find their zeros to be such values
    keeps_zeros: bool = False  # the user has said that zeros are measurements
    kept: tuple[int, ...] = ()  # columns that no filter may drop
    spared: tuple[int, ...] = ()  # columns that no step may change

    @classmethod
    def of(cls, steps: tuple[str, ...], data: Dataset) -> Self:
        """Return the steps for a data set, with what their key needs to know of its values."""
        sizes, revision = tuple(data.blocks.values()), 1
        if AUTO in steps:
            refuse([each for each in data.findings if each.kind == TELLING_TOTALS])
            blocks = (_block(data.values, span) for span in _spans(sizes or data.shape[1:]))
            revision = max(map(_auto_revision, blocks))
        keeps_zeros = AUTO in steps and data.options.allows_zeros
        return cls(steps, sizes, revision, keeps_zeros=keeps_zeros).for_data(data)

    def for_data(self, data: Dataset) -> Self:
        """Return the steps with the data's spared columns, and with `below_limit` first if it has
        values for that."""
        own = replace(self, spared=tuple(data.spared_columns.tolist()))
        asked = tuple(step for step in self.steps if step != BelowLimit.name)
        fills_zeros_itself = AUTO in asked or Undetected.name in asked
        seeks_zeros = not fills_zeros_itself and zeros_may_be_low(data)
        if not (seeks_zeros or data.options.undetected or count_undetected(data.values)):
            return own
        steps = (BelowLimit.name, *asked)
        return replace(own, steps=steps, seeks_zeros=seeks_zeros)

    def stated(self) -> list[list[str] | list[int] | int] | None:
        """Return its part of a key, which starts with the steps' names."""
        if not self.steps:
            return None
        named = (step_named(text)[0] for text in self.steps if text != AUTO)
        revision = max([self.auto_revision, *(kind.revision for kind in named)])
        stated: list[Any] = [list(self.steps), list(self.blocks)]
        if revision > 1 or self.keeps_zeros or self.kept or self.spared:
            stated.append(revision)
        if self.keeps_zeros:
            stated.append(["keeps zeros"])
        if self.kept:
            stated.append(sorted(self.kept))
        if self.spared:
            stated.append(["spares", digest(self.spared)])
        return stated

    def fit(self, rows: Rows) -> FittedSteps:
        blocks = []
        for span in _spans(self.blocks or rows.X.shape[1:]):
            own = replace(rows, X=_block(rows.X, span))
            kept, spared = (columns_in(span, np.array(c, int)) for c in (self.kept, self.spared))
            blocks.append(self._fit_block(own, kept.tolist(), spared.tolist()))
        return FittedSteps(tuple(blocks))

    def _fit_block(self, rows: Rows, kept: Collection[int], spared: Sequence[int]) -> BlockSteps:
        fit = partial(BlockSteps.fit, keeps_zeros=self.keeps_zeros, kept=kept, spared=spared)
        if BelowLimit.name not in self.steps:
            return fit(rows, self.steps)
        first = BelowLimit.of(rows.X, spared, seeks_zeros=self.seeks_zeros)
        filled = replace(rows, X=first.apply(rows.X))
        rest = fit(filled, self.steps[1:])
        return BlockSteps(rest.size, (first, *rest.steps), (first.name, *rest.named))

    def prepared(self, data: Dataset, columns: np.ndarray | None = None) -> Matrix:
        """Return a data set's values after steps that are fitted on all its rows."""
        return self.for_data(data).fit(Rows.of(data)).apply(data.values, columns)


def _refuse_undetected(X: Matrix) -> None:
    """Refuse marks that no step replaces, since they would be filled with the mean."""
    if count_undetected(X):
        raise InputError(
            "Some values are under a detection limit, but the model was trained on none, so it "
            "has no low value for them; write the limit in those cells, as in <0.01."
        )


def _auto_revision(X: Matrix) -> int:
    """Return the latest revision among the rules that may act on a block's training rows.

    Each split decides for itself. The halves are asked too, to catch a block that is near a limit.
    """
    parts = (X, X[::2], X[1::2]) if X.shape[0] > 1 else (X,)
    return max(value_kind(part).revision for part in parts)


def columns_in(span: range, columns: np.ndarray) -> np.ndarray:
    """Return those of the columns that lie in a block, counted from its start."""
    return columns[(span.start <= columns) & (columns < span.stop)] - span.start


def _spans(sizes: Sequence[int]) -> list[range]:
    return [range(*ends) for ends in pairwise(np.cumsum([0, *sizes]).tolist())]


def _block(X: Matrix, span: range) -> Matrix:
    return X if len(span) == X.shape[1] else X[:, span.start : span.stop]
