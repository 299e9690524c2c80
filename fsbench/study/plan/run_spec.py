"""One run as it is to be computed. Nothing here changes once it is made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from fsbench.core.seeds import digest
from fsbench.data.cohorts.batches import sites_of
from fsbench.data.dataset import Dataset
from fsbench.data.options import DataSpec
from fsbench.pipeline.predictors.base import Predictor
from fsbench.pipeline.preprocessing import FittedSteps, Preprocessing
from fsbench.pipeline.rows import Rows
from fsbench.protocols.base import OneSplit, Protocol
from fsbench.protocols.splitting import Split, all_rows
from fsbench.store.records import Context
from fsbench.study.plan.constraints import Constraints
from fsbench.study.plan.panel_rules import PanelRule
from fsbench.study.spec.descriptions import Method


@dataclass(frozen=True, eq=False)
class Experiment:
    """A data set with the way in which it is split and prepared.

    `source` says how to read it again. Derived data, such as shuffled labels, has none.
    """

    data: Dataset
    source: DataSpec | None
    protocol: Protocol
    steps: tuple[str, ...] = ()  # of --prepare
    kept: tuple[int, ...] = ()  # columns that the user asked for, which no step may drop
    _splits: dict[int, Split] = field(default_factory=dict, init=False)

    def split(self, repeat: int) -> Split:
        if repeat not in self._splits:
            self._splits[repeat] = self.protocol.split(self.data, repeat)
        return self._splits[repeat]

    @cached_property
    def preprocessing(self) -> Preprocessing:
        return replace(Preprocessing.of(self.steps, self.data), kept=self.kept)

    @cached_property
    def fitted_steps(self) -> FittedSteps:
        """Return the steps as they are fitted on all rows, for a final model."""
        return self.preprocessing.fit(Rows.of(self.data))

    @cached_property
    def sites_digest(self) -> str | None:
        """Return the part of a key that stands for the cohorts and batches, if there are any."""
        sites = sites_of(self.data)
        return None if sites is None else digest(sites)

    def on_all_rows(self) -> Self:
        """Return the experiment in which every row trains, and none is tested."""
        return self.on_split(all_rows(self.data.shape[0]))

    def on_split(self, split: Split) -> Self:
        protocol = OneSplit(self.protocol.proportions, self.protocol.seed, split)
        return replace(self, source=None, protocol=protocol)

    @cached_property
    def context(self) -> Context:
        protocol = self.protocol
        source = self.source.anchored(Path.cwd()).stated() if self.source else None
        proportions = [protocol.proportions.train, protocol.proportions.validation]
        return Context(self.data.name, source, proportions, protocol.seed, 0, protocol.name)


@dataclass(frozen=True)
class PredictorSpec:
    name: str
    predictor: Predictor
    is_tuned: bool = False
    setting: Sequence[str] = ()  # what it adds to the run's variant
    tuned_by: str | None = None
    within_panel: bool = False  # whether a sample is scaled by its panel, not its whole profile


@dataclass(frozen=True)
class Tuning:
    """A search over a selector's hyperparameters, in which `judge` scores each one's panels."""

    grid: Mapping[str, Sequence[Any]]
    budget: int
    judge: PredictorSpec
    metric: str | None = None  # if not the outcome's first

    def stated(self) -> dict[str, Any]:
        """Return its part of a key, which names the judge unless that is the papers' ANN."""
        stated: dict[str, Any] = {"grid": dict(self.grid), "budget": self.budget}
        if self.metric:
            stated["metric"] = self.metric
        if self.judge.name != "ann":
            predictor = self.judge.predictor
            stated["judge"] = [self.judge.name, predictor.revision, predictor.params()]
        return stated


@dataclass(frozen=True)
class SelectorSpec:
    method: Method
    params: Mapping[str, Any]  # every one, the defaults too
    max_rows: int | None = None
    tuning: Tuning | None = None
    variant: str = ""  # what its fits are listed as
    shortcuts: Sequence[str] = ()
    title: str = ""  # a name that the user gave it
    constraints: Constraints = field(default_factory=Constraints)


@dataclass(frozen=True, eq=False)
class RunSpec:
    experiment: Experiment
    repeats: int
    selector: SelectorSpec
    rules: tuple[PanelRule, ...]
    predictors: tuple[PredictorSpec, ...]
    variant: str
    metric: str
    only_repeat: int | None = None  # where a single one of the repeats is wanted

    @property
    def repeat_numbers(self) -> Sequence[int]:
        return range(self.repeats) if self.only_repeat is None else [self.only_repeat]

    def constrained(self, constraints: Constraints) -> Self:
        """Return the same run, in which the selector is bound by these."""
        variant = " ".join([*self.selector.variant.split(), *constraints.words])
        selector = replace(self.selector, constraints=constraints, variant=variant)
        return replace(self, selector=selector)
