"""From a study as stated to the runs that it needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from fsbench.core.errors import InputError, unknown
from fsbench.core.parameters import checked
from fsbench.core.seeds import derive_seed
from fsbench.core.text import folded
from fsbench.data import Dataset, load
from fsbench.predictors.registry import ANN, CLASSIFIERS, Classifier
from fsbench.protocols.splitting import Shares, Split, make_split
from fsbench.study.descriptions import Method
from fsbench.study.parameter_text import labels
from fsbench.study.parameters import (
    MAX_ROWS,
    Setting,
    applicable,
    classifier_settings,
    differing,
)
from fsbench.study.results import Run
from fsbench.study.spec import DEFAULT_TOP, Adjustment, DataSpec, Study


@dataclass
class Subject:
    """A data set with its protocol. `source` is None for derived data, such as shuffled labels."""

    data: Dataset
    source: DataSpec | None
    shares: Shares
    seed: int
    fixed_split: Split | None = None  # then repeats differ only in the models' seeds
    _splits: list[Split] = field(default_factory=list, init=False)

    @cached_property
    def stored_source(self) -> dict[str, Any] | None:
        """How to load the data again, from any folder."""
        source = self.source and self.source.anchored(Path.cwd())
        return source.model_dump(exclude_defaults=True) if source else None

    def on_split(self, split: Split) -> Self:
        return replace(self, source=None, fixed_split=split)

    def splits(self, repeats: int) -> list[Split]:
        for repeat in range(len(self._splits), repeats):
            seed = derive_seed(self.seed, repeat, "split")
            self._splits.append(
                self.fixed_split or make_split(self.data.y, self.data.groups, self.shares, seed)
            )
        return self._splits[:repeats]


@dataclass(frozen=True)
class Tuning:
    grid: Mapping[str, Sequence[Any]]
    budget: int


@dataclass
class Plan:
    """A run, with all that it takes to fill it."""

    run: Run
    subject: Subject
    method: Method
    params: Mapping[str, Any]  # those that differ from the method's own defaults
    sizes: list[int]
    classifiers: Mapping[str, Classifier]
    max_rows: int | None = None
    tuning: Tuning | None = None
    tunes_ann: bool = False
    # The two halves of the run's variant: what its fits, and what its ANN scores, are listed as.
    own_variant: str = ""
    ann_setting: Sequence[str] = ()
    error: Exception | None = None

    def fail(self, error: Exception) -> None:
        self.error, self.run.failure = error, str(error)
        self.run.selections.clear()
        self.run.evaluations.clear()


def load_subject(source: DataSpec, study: Study) -> Subject:
    data = load(source.path, **source.model_dump(exclude={"path"}))
    shares = data.shares
    if study.train_share is not None:
        # The validation rows keep their proportion to the test rows.
        validation = shares.validation * (1 - study.train_share) / (1 - shares.train)
        shares = Shares(study.train_share, validation)
    return Subject(data, source, shares, study.seed)


def panel_sizes(study: Study, data: Dataset) -> list[int]:
    d = data.X.shape[1]
    if study.top and max(study.top) > d:
        raise InputError(
            f"A panel of {max(study.top)} features was asked for, but {data.name} has only {d}; "
            f"set --top to {d} or less."
        )
    return sorted(set(study.top)) or [size for size in DEFAULT_TOP if size <= d] or [d]


def plan_classifiers(study: Study, data: Dataset) -> dict[str, Classifier]:
    classifiers = {}
    for name in (name.casefold() for name in study.classifiers):
        if name not in CLASSIFIERS:
            raise unknown("classifier", name, CLASSIFIERS)
        usual = checked(CLASSIFIERS[name], data.params.get(name, {}))
        classifiers[name] = CLASSIFIERS[name](**usual | classifier_settings(study, name))
    return classifiers


def plan_run(
    study: Study, subject: Subject, setting: Setting, adjustments: Sequence[Adjustment] = ()
) -> Plan:
    """Parameters come, weakest first, from the method, the catalogue, the study's adjustments,
    a preset and the user."""
    data, method = subject.data, setting.method
    catalogued = {**data.params.get(method.family, {}), **data.params.get(method.name, {})}
    usual = method.defaults | applicable(catalogued, method)
    chosen = {**method.presets.get(setting.preset or "", {}), **setting.chosen}
    repeats = study.repeats
    adjusted: dict[str, Any] = {}
    for adjustment in adjustments:
        if _covers(adjustment, data.name, method.name):
            repeats = adjustment.repeats or repeats
            adjusted |= applicable(adjustment.set, method)
    params = usual | adjusted | chosen
    splits = subject.splits(repeats)
    max_rows = _max_rows(params.pop(MAX_ROWS, None), splits[0])

    shortcuts = {k: v for k, v in differing(adjusted, usual).items() if k not in chosen}
    shortcuts.pop(MAX_ROWS, None)
    run = Run(data, method.name, "", params, method.citation, subject.shares, splits)
    run.shortcuts = [f"selected on {max_rows:,} rows"] if max_rows else []
    run.shortcuts += labels(shortcuts)

    grid = {key: values for key, values in method.grid.items() if key not in chosen}
    tuning = Tuning(grid, study.budget) if study.tune and grid else None
    tunes_ann = study.tune and "hidden" not in classifier_settings(study, "ann")
    words = [setting.preset, "tuned" if tuning else None, *labels(differing(setting.chosen, usual))]
    words += [f"split={subject.shares}"] * (subject.shares != data.shares)
    own_variant = setting.variant or " ".join(word for word in words if word)
    ann_setting = ["tuned"] * tunes_ann + _ann_labels(study, data)
    run.variant = setting.variant or joined_variant(own_variant, ann_setting)
    sizes = panel_sizes(study, data)
    return Plan(
        run,
        subject,
        method,
        differing(params, method.defaults),
        [data.X.shape[1]] if method.name == "all" else sizes,
        plan_classifiers(study, data),
        max_rows,
        tuning,
        tunes_ann,
        own_variant,
        ann_setting,
    )


def _covers(adjustment: Adjustment, data: str, method: str) -> bool:
    pairs = ((data, adjustment.data), (method, adjustment.methods))
    return all(not names or folded(name) in map(folded, names) for name, names in pairs)


def _max_rows(value: Any, split: Split) -> int | None:
    if value is not None and (not isinstance(value, int) or value < 2):
        raise InputError(f"Parameter {MAX_ROWS} is {value!r}, but it should be 2 or more.")
    return value if value and value < len(split.train) else None


def _ann_labels(study: Study, data: Dataset) -> list[str]:
    usual = {each.name: each.default for each in fields(ANN)} | {**data.params.get("ann", {})}
    return [f"ann.{label}" for label in labels(differing(classifier_settings(study, "ann"), usual))]


def joined_variant(own_variant: str, ann_setting: Sequence[str]) -> str:
    return " ".join(dict.fromkeys([*own_variant.split(), *ann_setting]))


def replanned(plan: Plan, subject: Subject, repeats: int) -> Plan:
    """The same method and setting, not yet run, on other data or splits."""
    splits = subject.splits(repeats)
    run = replace(plan.run, data=subject.data, splits=splits, selections={}, evaluations={})
    return replace(plan, run=run, subject=subject)
