"""What a finished study hands to the report. Plain data; every list has one entry a repeat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from fsbench.core.errors import FsbenchError
from fsbench.core.seeds import digest
from fsbench.data.dataset import Dataset
from fsbench.protocols.splitting import Shares, Split
from fsbench.store.records import Evaluation, Result, Selection
from fsbench.study.cuts import Cut


@dataclass(frozen=True, eq=False)
class Run:
    """One method, with one setting, on one data set."""

    data: Dataset
    method: str
    variant: str  # empty for the default setting
    params: Mapping[str, Any]
    citation: str
    shares: Shares
    splits: Sequence[Split]
    cuts: Sequence[Cut]
    shortcuts: Sequence[str] = ()  # such as "selected on 10,000 rows"
    # One fit serves every cut unless the method is fitted for each K. A given panel has none.
    selections: Mapping[Cut, Sequence[Selection]] = field(default_factory=dict)
    evaluations: Mapping[tuple[Cut, str], Sequence[Evaluation]] = field(default_factory=dict)
    failure: FsbenchError | None = None  # why its cells are missing

    @property
    def label(self) -> str:
        return f"{self.method} ({self.variant})" if self.variant else self.method

    @property
    def names(self) -> dict[str, Any]:
        """The first columns of any row about it."""
        return {"data": self.data.name, "method": self.method, "variant": self.variant}

    @property
    def selects(self) -> bool:
        return self.cuts[0].selects

    @property
    def fits(self) -> Sequence[Selection]:
        """Those of the first cut, which are those of every cut for a full ranking."""
        return next(iter(self.selections.values()), [])

    @property
    def parts(self) -> list[Result]:
        tables = (*self.selections.values(), *self.evaluations.values())
        return [part for repeats in tables for part in repeats]

    def panels(self, cut: Cut) -> list[np.ndarray]:
        fits: Any = self.selections.get(cut) or [None] * len(self.splits)
        return [cut.panel(fit) for fit in fits]


@dataclass(frozen=True)
class Results:
    """Runs on one data set share their splits repeat by repeat, but may differ in their number."""

    name: str
    runs: Sequence[Run]
    classifiers: Sequence[str]
    seed: int
    layout: str = "comparison"  # or table1, table4, table5, bfs
    not_run: Mapping[str, str] = field(default_factory=dict)  # data set -> why

    @property
    def top(self) -> list[int]:
        return sorted({cut.size for run in self.runs for cut in run.cuts if cut.selects})

    @cached_property
    def digest(self) -> str:
        """Changes whenever the results do."""
        sets = {id(run.data): run.data for run in self.runs}.values()
        return digest(
            [(d.name, d.feature_names, d.class_names, d.covariate_names) for d in sets],
            [(r.label, str(r.failure), r.shortcuts, repr(r.cuts)) for r in self.runs],
            [[part.created for part in run.parts] for run in self.runs],
            [self.name, self.classifiers, self.seed, self.layout, self.not_run],
        )


def raise_failure(runs: Sequence[Run]) -> Sequence[Run]:
    for run in runs:
        if run.failure:
            run.failure.args = (f"{run.label} failed on {run.data.name}: {run.failure}",)
            raise run.failure
    return runs
