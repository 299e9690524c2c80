"""A labelled table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fsbench.core.seeds import digest
from fsbench.prepare.scaling import Scaler
from fsbench.protocols.splitting import Shares


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Samples in rows. Public are `name`, `X`, `y`, `feature_names`, `class_names`, `groups` and
    `imputed()`."""

    name: str
    X: np.ndarray  # (n_samples, n_features); NaN where missing; float32 if that is exact
    y: np.ndarray  # (n_samples,) int64 positions in class_names
    feature_names: list[str]
    class_names: list[str]
    sample_ids: list[str] | None = None
    groups: np.ndarray | None = None  # (n_samples,) int64
    covariates: np.ndarray | None = None  # (n_samples, n_covariates); given to every classifier
    covariate_names: list[str] = field(default_factory=list)
    informative: np.ndarray | None = None  # the true features of generated data
    shares: Shares = field(default_factory=Shares)
    # The papers' parameters on this set, by family of methods or by classifier.
    params: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    credit: str = ""
    left_out: Mapping[str, str] = field(default_factory=dict)  # column -> why
    group_names: list[str] = field(default_factory=list)  # `groups` holds positions in this
    target_column: str = "class"
    id_column: str = "sample"
    groups_column: str = "groups"
    files: tuple[Path, ...] = ()  # the user's files that it was read from

    def __repr__(self) -> str:
        n, d = self.X.shape
        return f"<Dataset {self.name}: {n} samples, {d} features, {len(self.class_names)} classes>"

    def imputed(self) -> np.ndarray:
        """X with each gap filled by its column's mean over all rows: not for an experiment."""
        return Scaler.fit(self.X).impute(self.X)

    @cached_property
    def digest(self) -> str:
        """A hash of the values, missing cells, labels and groups; names play no part."""
        return digest(self.X, self.y, self.groups)

    @property
    def is_unbalanced(self) -> bool:
        """Whether plain accuracy misleads: one class is at least three times another's size."""
        counts = np.bincount(self.y)
        return bool(counts.max() >= 3 * counts.min())
