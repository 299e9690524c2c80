"""A table with its outcome."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from fsbench.core.matrices import Matrix, dense
from fsbench.core.seeds import digest
from fsbench.data.checks.finding import Finding
from fsbench.data.options import ReadOptions
from fsbench.data.split_proportions import SplitProportions
from fsbench.numerics.scaling import Scaler
from fsbench.outcomes.base import Outcome
from fsbench.outcomes.target import Target


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A table with samples in rows.

    Public are `name`, `X`, `y`, `feature_names`, `class_names`, `groups` and
    `imputed()`."""

    name: str
    # (n_samples, n_features); NaN where missing; float32 if that is exact; CSR if large and sparse
    values: Matrix
    target: Target
    feature_names: list[str]
    sample_ids: list[str] | None = None
    groups: np.ndarray | None = None  # (n_samples,) int64
    covariates: np.ndarray | None = None  # (n_samples, n_covariates); given to every predictor
    covariate_names: list[str] = field(default_factory=list)
    informative: np.ndarray | None = None  # the true features of generated data
    proportions: SplitProportions = field(default_factory=SplitProportions)
    # The papers' parameters on this set, by family of methods or by classifier.
    params: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    credit: str = ""
    left_out: Mapping[str, str] = field(default_factory=dict)  # column -> why
    group_names: list[str] = field(default_factory=list)  # `groups` holds positions in this
    options: ReadOptions = field(default_factory=ReadOptions)  # those that it was read with
    warnings: Sequence[str] = ()  # those that reading it gave
    annotations: Mapping[str, list[str]] = field(default_factory=dict)  # columns without a role
    blocks: Mapping[str, int] = field(default_factory=dict)  # their sizes, if there are several
    files: tuple[Path, ...] = ()  # the user's files that it was read from
    # What the file says of each feature, such as its gene symbol: title -> (n_features,) texts.
    descriptions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # How many of the rows that were read were left out, by reason, in the order of the steps.
    rows_left_out: Mapping[str, int] = field(default_factory=dict)
    layer: str | None = None  # the assay that was read, where the file names it
    # The samples of each level, for each --keep column of categories.
    covariate_levels: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    findings: Sequence[Finding] = ()  # of the checks that ran when it was read
    spared: Collection[str] = ()  # features that are no part of an assay, which no step may change

    def __repr__(self) -> str:
        n, d = self.shape
        kind = f"{len(self.class_names)} classes" if self.class_names else self.outcome.name
        return f"<Dataset {self.name}: {n} samples, {d} features, {kind}>"

    @cached_property
    def X(self) -> np.ndarray:
        """Return the values as a dense array."""
        return dense(self.values)

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    @property
    def rows_read(self) -> int:
        """Return how many samples there were before any was left out."""
        return self.shape[0] + sum(self.rows_left_out.values())

    @property
    def y(self) -> np.ndarray:
        """Return positions in `class_names`, measurements, or events with their times."""
        return self.target.values

    @property
    def class_names(self) -> list[str]:
        return list(self.target.class_names)

    @property
    def outcome(self) -> Outcome:
        return self.target.outcome

    @cached_property
    def cohort_names(self) -> list[str]:
        """Return the independent studies or sites that --cohort names, in order of appearance."""
        return list(dict.fromkeys(self.annotations.get(self.options.cohort or "", ())))

    @cached_property
    def cohorts(self) -> np.ndarray | None:
        """Return each row's position in `cohort_names`, or None without cohorts."""
        if not self.cohort_names:
            return None
        code_of = {name: code for code, name in enumerate(self.cohort_names)}
        return np.array([code_of[name] for name in self.annotations[self.options.cohort or ""]])

    @cached_property
    def spared_columns(self) -> np.ndarray:
        """Return the positions of the `spared` features."""
        return np.flatnonzero([name in self.spared for name in self.feature_names])

    @property
    def batch_column(self) -> str:
        """Return the name of the batches among the `annotations`, if there are any."""
        return self.options.batch or ""

    @property
    def units(self) -> int:
        """Return how many independent rows or groups it has."""
        return self.shape[0] if self.groups is None else len(np.unique(self.groups))

    def on_rows(self, rows: np.ndarray) -> Self:
        def part(values: Any) -> Any:
            if isinstance(values, list):
                return [values[row] for row in rows.tolist()]
            if values is None or (values is self.target and not len(values)):
                return values
            return values[rows]

        by_row = ("values", "target", "sample_ids", "groups", "covariates")
        annotations = {name: part(cells) for name, cells in self.annotations.items()}
        return replace(self, annotations=annotations, **{n: part(getattr(self, n)) for n in by_row})

    def imputed(self) -> np.ndarray:
        """Return X with each missing value filled by its column's mean over all rows.

        It is not for experiments.
        """
        return Scaler.fit(self.X).impute(self.X)

    @cached_property
    def digest(self) -> str:
        """Return a hash of the values, missing cells, labels and groups; names play no part."""
        return digest(self.values, self.y, self.groups)

    @cached_property
    def fingerprint(self) -> str:
        """Return a hash that is equal for one table under another outcome or other groups."""
        return digest(self.shape, self.values[:: max(self.shape[0] // 20, 1)])

    @cached_property
    def has_far_columns(self) -> bool:
        """Tell whether, on some of its rows, an unscaled column may have to be centred."""
        return bool(Scaler.fit(self.values).has_far_columns(margin=0.25).any())

    def on_columns(self, columns: np.ndarray) -> Self:
        """Return the same samples with only these features, which are given in their order."""
        owners = np.repeat([*self.blocks], [*self.blocks.values()]) if self.blocks else None
        return replace(
            self,
            values=self.values[:, columns],
            feature_names=[self.feature_names[column] for column in columns],
            blocks={} if owners is None else dict(Counter(owners[columns].tolist())),
            descriptions={k: [texts[j] for j in columns] for k, texts in self.descriptions.items()},
            informative=None,
        )
