"""From a study as stated to the runs that it needs."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fsbench.core.errors import InputError, RunError, warn
from fsbench.core.parameters import checked
from fsbench.core.text import folded
from fsbench.data.cohorts.batches import require_outcomes_within_sites, sites_of
from fsbench.data.cohorts.external import read_second, with_test_rows
from fsbench.data.dataset import Dataset
from fsbench.data.features.names import columns_named
from fsbench.data.loading import read_data
from fsbench.data.options import DataSpec, TestData
from fsbench.data.split_proportions import SplitProportions
from fsbench.outcomes.registry import METRIC_NAMED
from fsbench.pipeline.predictors.base import Predictor
from fsbench.pipeline.predictors.foreign import ForeignPredictor
from fsbench.pipeline.predictors.registry import PREDICTORS
from fsbench.protocols.base import DEFAULT_REPEATS, OneSplit
from fsbench.protocols.cohorts import LeaveCohortOut
from fsbench.protocols.registry import PROTOCOLS
from fsbench.protocols.splitting import Split
from fsbench.study.plan.panel_rules import (
    DEFAULT_FDR,
    EVERYTHING,
    CovariatesOnly,
    OwnSet,
    PanelRule,
    rules_for,
)
from fsbench.study.plan.run_spec import Experiment, PredictorSpec, RunSpec, SelectorSpec, Tuning
from fsbench.study.spec.descriptions import Method, methods_that
from fsbench.study.spec.parameter_text import labels
from fsbench.study.spec.parameters import (
    MAX_ROWS,
    Setting,
    applicable,
    differing,
    flattened,
    method_settings,
    predictor_name,
    predictor_settings,
)
from fsbench.study.spec.study import DEFAULT_TOP, Adjustment, Study


def plan_study(study: Study, device: str = "cpu") -> tuple[list[RunSpec], dict[str, str]]:
    """Return the runs, and the reason for each data set that could not be fetched."""
    settings = method_settings(study)
    experiments, not_run = load_experiments(study)
    return plan_runs(study, experiments, settings, device), not_run


NOT_FETCHED = "The data could not be fetched; with a network, the same command adds it."


def load_experiments(
    study: Study, load: Callable[[DataSpec, Study], Experiment] | None = None
) -> tuple[list[Experiment], dict[str, str]]:
    """Return each data set's experiment, and the reason for each that could not be fetched."""
    experiments: dict[str, Experiment] = {}
    not_run = {}
    for source in dict.fromkeys(study.data):
        try:
            experiment = (load or load_experiment)(source, study)
        except RunError as error:
            if len(study.data) == 1:
                raise
            not_run[source.path] = NOT_FETCHED  # the cause is for the terminal, not for a paper
            warn(f"{source.path} is not run: {error}")
            continue
        if experiments.setdefault(name := experiment.data.name, experiment) is not experiment:
            raise InputError(f"Two data sets are named {name}; rename one file, or list it once.")
    if not experiments:
        raise RunError("None of the data sets could be fetched; see the warnings above.")
    return list(experiments.values()), not_run


def load_data(source: DataSpec, study: Study) -> tuple[Dataset, DataSpec | None]:
    """Return a data set, and how to read it again unless a Python caller gave it."""
    if given := study.given(source.path):
        return given, None
    return read_data(source.path, source), source


def load_experiment(source: DataSpec, study: Study) -> Experiment:
    return experiment_of(*load_data(source, study), study)


def experiment_of(data: Dataset, source: DataSpec | None, study: Study) -> Experiment:
    if study.truth:
        data = replace(data, informative=np.sort(columns_named(study.truth, data, "--truth")))
    proportions = data.proportions
    adjusted = (each.train_share for each in study.adjust[::-1] if _covers(each, data.name, ""))
    if train := study.train_share or next(filter(None, adjusted), None):
        # The validation rows keep their proportion to the test rows.
        proportions = SplitProportions(
            train, proportions.validation * (1 - train) / (1 - proportions.train)
        )
    require_outcomes_within_sites(data)
    kind = PROTOCOLS[study.protocol] if data.cohorts is None else LeaveCohortOut
    if kind.has_own_repeats and study.train_share:
        raise InputError(
            f"{data.name} is split by leaving one cohort out, so leave out --train-share."
        )
    protocol = kind.for_data(data, proportions, study.seed)
    return Experiment(data, source, protocol, study.prepare)


def with_second_cohort(experiment: Experiment, test: TestData) -> Experiment:
    """Return the experiment in which all of the first cohort trains, and the second is tested."""
    if not test.test_data:
        return experiment
    data = with_test_rows(experiment.data, read_second(experiment.data, test))
    n, rows = experiment.data.shape[0], np.arange(data.shape[0])
    if (sites := sites_of(experiment.data)) is not None:  # selection still works within them
        cells = [*map(str, sites), *["test"] * (len(rows) - n)]
        data = replace(
            data, annotations={"site": cells}, options=replace(data.options, batch="site")
        )
    split = Split(rows[:n], rows[:0], rows[n:])
    protocol = OneSplit(SplitProportions(n / len(rows)), experiment.protocol.seed, split)
    return Experiment(_with_truth_of(experiment.data, data), None, protocol, experiment.steps)


def _with_truth_of(first: Dataset, both: Dataset) -> Dataset:
    """Return both cohorts with those of the first one's true features that they share."""
    if first.informative is None:
        return both
    names = [first.feature_names[column] for column in first.informative]
    return replace(both, informative=np.flatnonzero(np.isin(both.feature_names, names)))


def plan_runs(
    study: Study,
    experiments: Sequence[Experiment],
    settings: Sequence[Setting],
    device: str = "cpu",
    *,
    is_comparison: bool = False,
) -> list[RunSpec]:
    """In a comparison, the random control is the mean of several panels."""
    adjustments = [each for each in study.adjust if each.device in (None, device)]
    _require_outcomes(study, [experiment.data for experiment in experiments], settings)

    specs: dict[tuple[str, str, str], RunSpec] = {}
    for experiment in experiments:
        name, outcome = experiment.data.name, experiment.data.outcome.name
        _warn_of_ignored_repeats(study, experiment)
        for setting in (each for each in settings if outcome in each.method.outcomes):
            spec, method = plan_run(study, experiment, setting, adjustments), setting.method
            spec = replace(
                spec, rules=_panel_rules(study, experiment.data, method, draws=is_comparison)
            )
            twin = specs.setdefault((name, method.name, spec.variant), spec)
            if differing(twin.selector.params, spec.selector.params):
                raise InputError(f"Two runs of {method.name} have one label; change one's variant.")
            if method.name == EVERYTHING and study.baselines and experiment.data.covariate_names:
                specs[name, "", spec.variant] = replace(spec, rules=(CovariatesOnly(0),))
    titles = Counter((name, spec.selector.title) for (name, *_), spec in specs.items())
    return [  # a name that two methods share cannot stand alone
        spec
        if titles[name, spec.selector.title] == 1
        else replace(spec, selector=replace(spec.selector, title=""))
        for (name, *_), spec in specs.items()
    ]


def _warn_of_ignored_repeats(study: Study, experiment: Experiment) -> None:
    data, protocol = experiment.data, experiment.protocol
    if protocol.has_own_repeats and study.repeats not in (
        DEFAULT_REPEATS,
        protocol.usual_repeats(data),
    ):
        warn(f"{data.name}: each cohort is left out once, so --repeats does not apply.")


def _require_outcomes(study: Study, sets: Sequence[Dataset], settings: Sequence[Setting]) -> None:
    """With several kinds of outcome, a method or a metric is used wherever it applies."""
    kinds = {data.outcome.name: data.outcome for data in sets}
    kind = next(iter(kinds))
    for method in (setting.method for setting in settings):
        if kinds.keys().isdisjoint(method.outcomes):
            able = methods_that(lambda method: kind in method.outcomes)
            raise InputError(f"{method.name} does not take a {kind} outcome; these do: {able}.")
    fitting = [metric.name for outcome in kinds.values() for metric in outcome.metrics]
    if study.metric and study.metric not in fitting:
        raise InputError(
            f"The metric {study.metric} does not suit {sets[0].name}; choose from: "
            f"{', '.join(fitting)}."
        )
    if study.fdr and not any(setting.method.family == "quorum" for setting in settings):
        raise InputError("--fdr needs a method with q-values; use --method quorum.")


def deciding_metric(data: Dataset, named: str | None) -> str:
    if named and METRIC_NAMED[named] in data.outcome.metrics:
        return named
    return data.outcome.usual_metric(data.y)


def panel_sizes(study: Study, data: Dataset) -> list[int]:
    d = data.shape[1]
    if study.top and max(study.top) > d:
        raise InputError(
            f"A panel of {max(study.top)} features was asked for, but {data.name} has only {d}; "
            f"set --top to {d} or less."
        )
    return sorted(set(study.top)) or [size for size in DEFAULT_TOP if size <= d] or [d]


def _panel_rules(
    study: Study, data: Dataset, method: Method, *, draws: bool
) -> tuple[PanelRule, ...]:
    own = (OwnSet(fdr=study.fdr or DEFAULT_FDR),) if method.has_own_set else ()
    if own and study.fdr and not study.top and not draws:
        return own
    return rules_for(method.name, panel_sizes(study, data), data.shape[1], draws=draws) + own


def _tuning_metric(study: Study, data: Dataset) -> str | None:
    others = [metric.name for metric in data.outcome.metrics[1:]]
    return study.metric if study.metric in others else None


def plan_predictors(
    study: Study, data: Dataset, swept: Mapping[str, Any] | None = None
) -> tuple[PredictorSpec, ...]:
    specs, metric = [], METRIC_NAMED[deciding_metric(data, study.metric)]
    for name in dict.fromkeys(map(predictor_name, study.classifiers)):
        chosen = predictor_settings(flattened(study.set) | {**(swept or {})}, name)
        predictor: Predictor
        if ":" in name:
            predictor, usual = ForeignPredictor(study.plugin(name), chosen), {}
        else:
            kind = PREDICTORS[name]
            usual = kind.defaults() | checked(kind, data.params.get(name, {}))
            predictor = kind(**usual | chosen)
        if (outcome := data.outcome.name) not in predictor.outcomes:
            able = ", ".join(n for n, other in PREDICTORS.items() if outcome in other.outcomes)
            raise InputError(f"{name} does not take a {outcome} outcome; these do: {able}.")
        if metric.needs_probabilities and not predictor.gives_probabilities:
            raise InputError(
                f"{name} gives no probabilities, so it has no {metric.title}; use linear."
            )
        is_tuned = study.tune and bool(predictor.grid.keys() - chosen.keys())
        setting = [
            f"{name.rpartition(':')[2]}.{label}" for label in labels(differing(chosen, usual))
        ]
        by = _tuning_metric(study, data) if is_tuned else None
        if is_tuned:
            setting.insert(0, "tuned")
        specs.append(PredictorSpec(name, predictor, is_tuned, setting, by))
    return tuple(specs)


def plan_run(
    study: Study, experiment: Experiment, setting: Setting, adjustments: Sequence[Adjustment] = ()
) -> RunSpec:
    """Return one method's run on one data set, with no panel sizes chosen yet.

    Parameters come, weakest first, from the method, the catalogue, the study's adjustments, a
    preset and the user.
    """
    data, method, proportions = experiment.data, setting.method, experiment.protocol.proportions
    catalogued = {**data.params.get(method.family, {}), **data.params.get(method.name, {})}
    usual = method.defaults | applicable(catalogued, method)
    chosen = {**method.presets.get(setting.preset or "", {}), **setting.chosen}
    repeats = study.repeats
    if "repeats" not in study.model_fields_set:
        repeats = experiment.protocol.usual_repeats(data)
    adjusted: dict[str, Any] = {}
    for adjustment in adjustments:
        if _covers(adjustment, data.name, method.name):
            repeats = adjustment.repeats or repeats
            adjusted |= applicable(adjustment.set, method)
    if experiment.protocol.has_own_repeats:
        repeats = experiment.protocol.usual_repeats(data)
    params = usual | adjusted | chosen
    max_rows = _max_rows(params.pop(MAX_ROWS, None), experiment.split(0))
    changed = {k: v for k, v in differing(adjusted, usual).items() if k not in (*chosen, MAX_ROWS)}
    shortcuts = ([f"selected on {max_rows:,} rows"] if max_rows else []) + labels(changed)

    predictors = plan_predictors(study, data, setting.swept)
    grid = setting.grid or {key: values for key, values in method.grid.items() if key not in chosen}
    tuning = None
    if setting.grid or (study.tune and grid):
        tuning = Tuning(grid, study.budget, predictors[0], _tuning_metric(study, data))
    words = [setting.preset, "tuned" if tuning else None, *labels(differing(setting.chosen, usual))]
    if study.train_share is not None and proportions != data.proportions:
        words.append(f"split={proportions}")
    own_variant = setting.variant or " ".join(word for word in words if word)
    added = [word for predictor in predictors for word in predictor.setting]
    return RunSpec(
        experiment,
        repeats,
        SelectorSpec(
            method, params, max_rows, tuning, own_variant, shortcuts, setting.variant or ""
        ),
        (),
        predictors,
        setting.variant or joined_variant(own_variant, added),
        deciding_metric(data, study.metric),
    )


def _covers(adjustment: Adjustment, data: str, method: str) -> bool:
    pairs = ((data, adjustment.data), (method, adjustment.methods))
    return all(not names or folded(name) in map(folded, names) for name, names in pairs)


def _max_rows(value: Any, split: Split) -> int | None:
    if value is not None and (not isinstance(value, int) or value < 2):
        raise InputError(f"Parameter {MAX_ROWS} is {value!r}, but it should be 2 or more.")
    return value if value and value < len(split.train) else None


def joined_variant(own_variant: str, added: Sequence[str]) -> str:
    return " ".join(dict.fromkeys([*own_variant.split(), *added]))
