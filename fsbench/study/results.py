"""What a finished study hands to the report. Plain data; every list has one entry a repeat."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fsbench.data.dataset import Dataset
from fsbench.protocols.splitting import Shares, Split


@dataclass(frozen=True)
class Selection:
    """One fit of a selector on one split."""

    order: np.ndarray  # (n_features,) best first
    levels: np.ndarray  # along `order`; see core.ranking.count_tied
    scores: np.ndarray | None  # (n_features,) importances, where the method has them
    # Curves, gates and fronts. The arrays of a front have one row a network: front_region,
    # front_loss and front_penalty (the two objectives), front_s_score, front_fs_score (NaN unless
    # the true features are known), front_pareto, front_chosen, front_importances, and for each of
    # core.metrics.METRICS front_METRIC (on the test rows) and front_validation_METRIC.
    details: Mapping[str, np.ndarray]
    params: Mapping[str, Any]  # as fitted: with shape rules applied, and what tuning chose
    seconds: float
    # device, hardware, and the versions of fsbench, python, torch, numpy and scikit-learn
    environment: Mapping[str, str]
    chosen: int | None = None  # how many the method chose, where the rest of `order` is a fill-in


@dataclass(frozen=True)
class Evaluation:
    """One classifier trained on one panel and scored on the split's test rows."""

    metrics: Mapping[str, float]  # by core.metrics.METRICS
    params: Mapping[str, Any]  # the classifier's, as fitted
    seconds: float
    environment: Mapping[str, str]


@dataclass
class Run:
    """One method, with one setting, on one data set."""

    data: Dataset
    method: str
    variant: str  # empty for the default setting
    params: Mapping[str, Any]
    citation: str
    shares: Shares
    splits: list[Split]
    shortcuts: list[str] = field(default_factory=list)  # such as "selected on 10,000 rows"
    # By panel size; one fit serves every size unless the method is fitted for each K.
    # The method `all` has one size, the number of features.
    selections: dict[int, list[Selection]] = field(default_factory=dict)
    evaluations: dict[tuple[int, str], list[Evaluation]] = field(default_factory=dict)
    failure: str = ""  # why its cells are missing

    @property
    def label(self) -> str:
        return f"{self.method} ({self.variant})" if self.variant else self.method

    @property
    def fits(self) -> list[Selection]:
        """Those of the first panel size, which are those of every size for a full ranking."""
        return next(iter(self.selections.values()), [])

    def panels(self, top: int) -> list[np.ndarray]:
        return [selection.order[:top] for selection in self.selections[top]]


@dataclass
class Results:
    """Runs on one data set share their splits repeat by repeat, but may differ in their number."""

    name: str
    runs: list[Run]
    top: list[int]
    classifiers: list[str]
    seed: int
    layout: str = "comparison"  # or table1, table4, table5, bfs
    not_run: dict[str, str] = field(default_factory=dict)  # data set -> why
    digest: str = ""  # changes whenever any of the above does
