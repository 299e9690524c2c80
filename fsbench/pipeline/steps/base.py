"""What a step of preprocessing offers."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from fsbench.core.errors import InputError
from fsbench.core.matrices import Matrix, entries, is_sparse, with_entries
from fsbench.pipeline.rows import Rows


class StepFormula(NamedTuple):
    """A step as arithmetic."""

    value: str  # the preprocessed value
    definition: str = ""  # of anything that it needs from the whole sample, one to a line


@dataclass(frozen=True)
class Step:
    """A step that was fitted on one block of the training rows. It keeps every column in its place.

    Its fields are its state, which the model file holds, so JSON must be able to write them.
    """

    # Columns that are no part of the assay. The step sees zeros there, and leaves them as they are.
    spared: tuple[int, ...] = field(default=(), kw_only=True)

    name: ClassVar[str]
    about: ClassVar[str]  # for the methods paragraph; {percent} is its proportion
    revision: ClassVar[int] = 1  # raised when its results change, so that no stored fit is reused
    takes_proportion: ClassVar[bool] = False  # as in prevalence=0.1
    needs_whole_rows: ClassVar[bool] = False

    @classmethod
    def fit(cls, rows: Rows, proportion: float) -> Self:
        return cls()

    @classmethod
    def fit_without(cls, rows: Rows, proportion: float, dropped: tuple[int, ...]) -> Self:
        """Fit it where a filter drops these columns, which most steps need not know."""
        return cls.fit(rows, proportion)

    def apply(self, X: Matrix) -> Matrix:
        if not self.spared:
            return self.transform(X)
        prepared = self.transform(zeroed(X, self.spared))
        if not is_sparse(X):
            return np.where(among_columns(X, self.spared), X, prepared)
        return prepared + zeroed(X, np.flatnonzero(~among_columns(X, self.spared)).tolist())

    def transform(self, X: Matrix) -> Matrix:
        """Return the step's result for a table whose spared columns are zero."""
        raise NotImplementedError

    def on_columns(self, columns: np.ndarray) -> Self:
        """Return the same step for a table that has only these of its columns."""
        return replace(self, spared=positions_in(columns, self.spared))

    def state(self) -> dict[str, Any]:
        fields = {name: v for name, v in asdict(self).items() if v is not None and v != ()}
        return {"name": self.name, **fields}

    def formula(
        self, value: Callable[[str], str], suffix: str, among: str, column: int | None = None
    ) -> StepFormula:
        """Write the step around `value("{}")`, which is what the earlier steps make of a feature.

        A name that it defines ends in `suffix`. `among` says over which features a sample sums.
        The formula is for one of the step's columns, or else holds for any of them.
        """
        if column in self.spared:
            return StepFormula(value("{}"))
        form, definition = self.arithmetic(value, suffix, among, column)
        if column is not None or not self.spared or form == value("{}"):
            return StepFormula(form, definition)
        function = f"{self.name}{suffix}"
        rule = (
            f"{function}(value) = {form.format('value')}, but the value itself for a feature that "
            "the model file lists as spared"
        )
        return StepFormula(f"{function}({{}})", f"{definition}\n{rule}".strip())

    def arithmetic(
        self, value: Callable[[str], str], suffix: str, among: str, column: int | None
    ) -> StepFormula:
        """Write the formula of a column that is not spared."""
        return StepFormula(value("{}"))

    def relative_abundances(self, X: Matrix) -> np.ndarray:
        """Return how much each column matters to a step that needs whole rows. They sum to 1."""
        return np.full(X.shape[1], 1 / X.shape[1])

    def require_counts(self, X: Matrix) -> None:
        if (entries(X) < 0).any():
            raise InputError(f"{self.name} is for counts, but some values are negative; try log.")


@dataclass(frozen=True)
class Filter(Step):
    """A step that drops features, which become zero and so rank last.

    It is fitted on the values as they were read, and applied after the other steps.
    """

    dropped: tuple[int, ...] = ()

    def transform(self, X: Matrix) -> Matrix:
        return zeroed(X, self.dropped)

    def keeping(self, columns: Collection[int]) -> Self:
        """Return the same filter, which leaves these columns in."""
        return replace(self, dropped=tuple(each for each in self.dropped if each not in columns))

    def on_columns(self, columns: np.ndarray) -> Self:
        return replace(super().on_columns(columns), dropped=positions_in(columns, self.dropped))


def among_columns(X: Matrix, columns: Sequence[int]) -> np.ndarray:
    """Return, for each column of X, whether it is one of these."""
    return np.isin(np.arange(X.shape[1]), columns)


def zeroed(X: Matrix, columns: Sequence[int]) -> Matrix:
    """Return the table with zeros in these columns."""
    if not columns:
        return X
    is_zeroed = among_columns(X, columns)
    by_entry = is_zeroed[X.indices] if is_sparse(X) else is_zeroed
    return with_entries(X, np.where(by_entry, 0, entries(X)))


def positions_in(columns: np.ndarray, marked: Sequence[int]) -> tuple[int, ...]:
    """Return where the marked columns lie among `columns`."""
    return tuple(np.flatnonzero(np.isin(columns, marked)).tolist())
