"""Who takes part in an arena: the study's own selectors, and any newcomers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fsbench.arena.results import Result
from fsbench.arena.tasks import Task, load_tasks
from fsbench.core.errors import unknown
from fsbench.core.grouping import grouped
from fsbench.core.seeds import digest
from fsbench.core.text import folded
from fsbench.outcomes.metrics import Metric
from fsbench.outcomes.registry import METRIC_NAMED, OUTCOMES
from fsbench.planted.recovery import POWER
from fsbench.planted.trials import trial_specs
from fsbench.study.plan.jobs import keys_of
from fsbench.study.plan.panel_rules import EVERYTHING, RANDOM, RANDOM_PANELS, OwnSet
from fsbench.study.plan.planner import plan_runs
from fsbench.study.plan.run_spec import RunSpec
from fsbench.study.spec.parameters import BASELINES, Setting, flattened, method_settings
from fsbench.study.spec.study import MethodSpec, Study

KEY_LENGTH = 16


@dataclass(frozen=True, eq=False)
class Entrant:
    """One selector on one task."""

    label: str
    task: Task
    spec: RunSpec
    is_new: bool = False  # named by --method
    in_field: bool = True  # one of the study's own, which a newcomer may be too
    result: Result | None = None
    is_shipped: bool = False
    failure: str = ""

    @property
    def data(self) -> str:
        return self.task.name

    @property
    def method(self) -> str:
        return self.spec.selector.method.name

    @property
    def is_control(self) -> bool:
        return self.method in (RANDOM, EVERYTHING)

    @property
    def is_shortened(self) -> bool:
        """Tell whether a study's own `adjust` changed its hyperparameters."""
        return bool(self.spec.selector.shortcuts)

    @property
    def metric(self) -> Metric:
        return POWER if self.task.trials else METRIC_NAMED[self.spec.metric]

    @property
    def predictors(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.spec.predictors)

    @property
    def fitted_specs(self) -> list[RunSpec]:
        """Return the run, or on the truth track one for each trial."""
        if not self.task.trials:
            return [self.spec]
        return trial_specs(self.spec, self.task.trial_experiments)

    @cached_property
    def key(self) -> str:
        """Return a hash of all that decides its result, made from the store's keys."""
        keys = [keys_of(spec) for spec in self.fitted_specs]
        sizes = [rule.size for rule in self.spec.rules]
        panels = RANDOM_PANELS if self.method == RANDOM else 1
        return digest(keys, sizes, panels, self.metric.name)[:KEY_LENGTH]


@dataclass(frozen=True)
class Arena:
    study: Study
    entrants: Sequence[Entrant]
    reference: str  # a label
    not_run: Mapping[str, str]  # data set -> why

    @cached_property
    def excused(self) -> set[Entrant]:
        """Return the failures of a selector on a kind of outcome that it never takes.

        It is then compared on the other kinds, as if it had declared them. The arena's first kind,
        usually classes, is never excused.
        """
        outcomes = {each.task.outcome for each in self.entrants}
        further = [name for name in OUTCOMES if name in outcomes][1:]
        alike = grouped(self.entrants, lambda each: (each.label, each.task.outcome))
        return {
            each
            for (_, outcome), same in alike.items()
            if outcome in further and not any(each.result for each in same)
            for each in same
        }


def plan_arena(study: Study, newcomers: Sequence[MethodSpec], device: str = "cpu") -> Arena:
    """Beside newcomers, --set, --preset and --tune are theirs alone: the field stays as it is."""
    own, new = study, []
    if newcomers:
        theirs = study.model_copy(
            update={"methods": tuple(newcomers), "baselines": False, "reference": None}
        )
        new = method_settings(theirs)
        values = flattened(study.set).items()
        shared = {key: v for key, v in values if key.partition(".")[0] in study.classifiers}
        own = study.model_copy(update={"set": shared, "preset": None, "tune": False})
    reference = study.reference or BASELINES[0]
    is_newcomer = any(reference in (each.name, each.variant) for each in newcomers)
    settings = method_settings(
        own.model_copy(update={"reference": None if is_newcomer else reference})
    )
    tasks, not_run = load_tasks(study)
    entrants = [e for setting in settings for e in _entrants(own, tasks, setting, device)]
    for setting in new:
        entrants = _joined(entrants, _entrants(study, tasks, setting, device))
    return Arena(study, entrants, _label_of(reference, entrants), not_run)


def _label_of(name: str, entrants: Sequence[Entrant]) -> str:
    """Return the label of the named method; of several settings, the plainest."""
    names = {each.label: (each.label, each.method) for each in entrants}
    if not (found := [label for label, both in names.items() if folded(name) in map(folded, both)]):
        raise unknown("reference", name, names)
    return min(found, key=len)


def _entrants(study: Study, tasks: Sequence[Task], setting: Setting, device: str) -> list[Entrant]:
    name = setting.method.name
    specs = {
        task: _planned(study, task, setting, device)
        for task in tasks
        if task.outcome in setting.method.outcomes and not (task.trials and name == EVERYTHING)
    }
    # The longest is taken, since a value that is usual on some data set is not named there.
    # A predictor's setting that all selectors share is left out.
    variants = (spec.variant if setting.swept else spec.selector.variant for spec in specs.values())
    variant = max(variants, key=len, default="")
    label = setting.variant or (f"{name} ({variant})" if variant else name)
    return [Entrant(label, task, spec) for task, spec in specs.items()]


def _planned(study: Study, task: Task, setting: Setting, device: str) -> RunSpec:
    fields: dict[str, Any] = {"top": task.sizes, "metric": None}
    if task.trials:
        fields["classifiers"] = ()
    elif study.metric in [metric.name for metric in task.experiment.data.outcome.metrics]:
        fields["metric"] = study.metric
    own = study.model_copy(update=fields)
    spec = plan_runs(own, [task.experiment], [setting], device, is_comparison=True)[0]
    return replace(spec, rules=tuple(rule for rule in spec.rules if not isinstance(rule, OwnSet)))


def _joined(field: Sequence[Entrant], comers: Sequence[Entrant]) -> list[Entrant]:
    """A newcomer that is in the field already is only pointed out."""
    twins = {each.data: each for each in field if comers and each.label == comers[0].label}
    if twins and any(e.spec.selector.params != twins[e.data].spec.selector.params for e in comers):
        twins, comers = {}, [replace(each, label=f"{each.label} (as set)") for each in comers]
    others = [each for each in field if each not in twins.values()]
    return others + [replace(each, is_new=True, in_field=bool(twins)) for each in comers]
