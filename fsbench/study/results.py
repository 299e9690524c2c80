"""What a finished study hands to the report. Plain data; every list has one entry a repeat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fsbench.core.errors import FsbenchError
from fsbench.core.text import folded
from fsbench.data.dataset import Dataset
from fsbench.data.split_proportions import SplitProportions
from fsbench.protocols.base import Protocol
from fsbench.protocols.splitting import Split
from fsbench.store.records import Evaluation, Result, Selection
from fsbench.study.plan.panel_rules import PanelRule, Top


@dataclass(frozen=True, eq=False)
class Run:
    """One method, with one setting, on one data set."""

    data: Dataset
    method: str
    variant: str  # empty for the default setting
    params: Mapping[str, Any]
    citation: str
    protocol: Protocol
    splits: Sequence[Split]
    rules: Sequence[PanelRule]
    metric: str  # what decides
    shortcuts: Sequence[str] = ()  # such as "selected on 10,000 rows"
    # One fit serves every rule unless the method is fitted for each K. A given panel has none.
    selections: Mapping[PanelRule, Sequence[Selection]] = field(default_factory=dict)
    evaluations: Mapping[tuple[PanelRule, str], Sequence[Evaluation]] = field(default_factory=dict)
    failure: FsbenchError | None = None  # why its cells are missing
    steps: Sequence[str] = ()  # of --prepare
    title: str = ""  # a name that the user gave it

    @property
    def label(self) -> str:
        return self.title or (f"{self.method} ({self.variant})" if self.variant else self.method)

    @property
    def stated(self) -> set[str]:
        """Return the names that the variant states, without their values."""
        return {word.partition("=")[0] for word in self.variant.split()}

    @property
    def proportions(self) -> SplitProportions:
        return self.protocol.proportions

    @property
    def names(self) -> dict[str, Any]:
        """Return the first columns of any row about it."""
        return {"data": self.data.name, "method": self.method, "variant": self.variant}

    @property
    def selects(self) -> bool:
        return self.rules[0].selects

    @property
    def fits(self) -> Sequence[Selection]:
        """Return the fits of the first rule, which are those of every rule for a full ranking."""
        return next(iter(self.selections.values()), [])

    @property
    def parts(self) -> list[Result]:
        tables = (*self.selections.values(), *self.evaluations.values())
        return [part for repeats in tables for part in repeats]

    def answers_to(self, name: str) -> bool:
        return folded(name) in map(folded, (self.label, self.method))

    def fits_for(self, rule: PanelRule) -> Sequence[Any]:
        """Return each repeat's fit, or None for each where the rule needs no fit."""
        return self.selections.get(rule) or [None] * len(self.splits)

    def panels(self, rule: PanelRule) -> list[np.ndarray]:
        return [rule.panel(fit) for fit in self.fits_for(rule)]


@dataclass(frozen=True)
class Results:
    """Runs on one data set share their splits repeat by repeat, but may differ in their number."""

    name: str
    runs: Sequence[Run]
    classifiers: Sequence[str]
    seed: int
    layout: str = "comparison"  # or table1, table4, table5, bfs
    not_run: Mapping[str, str] = field(default_factory=dict)  # data set -> why
    reference: str = "anova"
    margin: float = 0.03

    @property
    def top(self) -> list[int]:
        return sorted(
            {rule.size for run in self.runs for rule in run.rules if isinstance(rule, Top)}
        )


def raise_failure(runs: Sequence[Run]) -> Sequence[Run]:
    for run in runs:
        if run.failure:
            run.failure.args = (f"{run.label} failed on {run.data.name}: {run.failure}",)
            raise run.failure
    return runs
