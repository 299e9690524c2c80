"""A planted study: each repeat is a data set of its own, with a known answer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fsbench.core.errors import InputError, warn
from fsbench.core.grouping import grouped
from fsbench.core.seeds import derive_seed, generator
from fsbench.data.dataset import Dataset
from fsbench.data.options import DataSpec
from fsbench.data.split_proportions import SplitProportions
from fsbench.numerics.scaling import Scaler
from fsbench.planted.generators import APART, Planting, Trial
from fsbench.planted.recovery import PlantedOutline
from fsbench.planted.unlabelled import read_to_plant
from fsbench.protocols.base import Protocol
from fsbench.protocols.splitting import Split, all_rows
from fsbench.study.plan.panel_rules import EVERYTHING
from fsbench.study.plan.planner import load_experiments, plan_runs
from fsbench.study.plan.run_spec import Experiment, RunSpec
from fsbench.study.pools.resources import Resources
from fsbench.study.results import Run
from fsbench.study.runner import Runner, blank_run, repeat_warnings, require_few_jobs
from fsbench.study.session import adjusted_device, gather, introduce_own, open_runner
from fsbench.study.spec.parameters import method_settings
from fsbench.study.spec.study import Study


class Trials(Protocol):
    """Each repeat has an outcome of its own, and selects on all rows."""

    sentence = "An outcome was planted {}, and every method selected on all rows each time."

    def split(self, data: Dataset, repeat: int) -> Split:
        return all_rows(data.shape[0])


def run_planted(study: Study, resources: Resources, planting: Planting) -> PlantedOutline:
    """Every method meets the same outcomes. Only fits are stored: scoring them is a look-up."""
    _refuse_options_for_test_rows(study)
    # All features hold every planted one, which says nothing.
    settings = [each for each in method_settings(study) if each.method.name != EVERYTHING]
    experiments, not_run = load_experiments(study, _load)
    introduce_own(experiments)
    size = min(planting.count, *(each.data.shape[1] for each in experiments))
    study = study.model_copy(update={"classifiers": (), "top": study.top or (size,)})
    with open_runner(resources) as runner:
        device = adjusted_device(study, runner)
        specs = plan_runs(study, experiments, settings, device, is_comparison=True)
        require_few_jobs(sum(spec.repeats for spec in specs))
        trials = {
            experiment: planted_trials(experiment, planting, max(spec.repeats for spec in same))
            for experiment, same in grouped(specs, lambda spec: spec.experiment).items()
        }
        runs = _fitted(runner, specs, trials)
    by_name = {experiment.data.name: own for experiment, own in trials.items()}
    return PlantedOutline(gather(study, runs, not_run), planting, by_name)


def _refuse_options_for_test_rows(study: Study) -> None:
    usual = Study()
    for_test_rows = {
        "--train-share": study.train_share,
        "--metric": study.metric,
        "--classifier": study.classifiers != usual.classifiers,
        f"the layout {study.layout}": study.layout != usual.layout,
        f"the protocol {study.protocol}": study.protocol != usual.protocol,
    }
    for option, is_given in for_test_rows.items():
        if is_given:
            raise no_test_rows(option)


def no_test_rows(option: str) -> InputError:
    return InputError(
        f"--plant scores the features found, with no test rows and no predictor; leave out "
        f"{option}."
    )


def _load(source: DataSpec, study: Study) -> Experiment:
    given = study.given(source.path)
    data = replace(given or read_to_plant(source), informative=None)
    protocol = Trials(SplitProportions(1.0), study.seed)
    return Experiment(data, None if given else source, protocol, study.prepare)


def planted_trials(experiment: Experiment, planting: Planting, count: int) -> list[Trial]:
    """Plant outcomes in the values as the selectors see them, after any preprocessing."""
    data = experiment.data
    values = experiment.preprocessing.prepared(data)
    Z = Scaler.fit(values).transform(values)
    trials = [
        planting.trial(
            Z, data.target, data.groups, generator(experiment.protocol.seed, repeat, "plant")
        )
        for repeat in range(count)
    ]
    if (closest := max(trial.closest for trial in trials)) > APART:
        warn(
            f"{data.name} has too few unrelated features, so planted ones correlate at up to "
            f"{closest:.2f}, not {APART}. That makes them harder to find."
        )
    return trials


def _fitted(
    runner: Runner, specs: Sequence[RunSpec], trials: Mapping[Experiment, Sequence[Trial]]
) -> list[Run]:
    """Return each run with one fit for each trial."""
    planted = {experiment: trial_experiments(experiment, own) for experiment, own in trials.items()}
    return fit_trials(runner, {spec: trial_specs(spec, planted[spec.experiment]) for spec in specs})


def trial_experiments(experiment: Experiment, trials: Sequence[Trial]) -> list[Experiment]:
    return [_with_outcome(experiment, *numbered) for numbered in enumerate(trials)]


def trial_specs(spec: RunSpec, experiments: Sequence[Experiment]) -> list[RunSpec]:
    return [replace(spec, experiment=each, repeats=1) for each in experiments[: spec.repeats]]


def fit_trials(runner: Runner, singles: Mapping[RunSpec, Sequence[RunSpec]]) -> list[Run]:
    """Return a run for each key, which joins the single fits of its trials."""
    every = [single for own in singles.values() for single in own]
    run_of = dict(zip(every, runner.select(every, is_quiet=True), strict=True))
    return [_joined(spec, [run_of[single] for single in own]) for spec, own in singles.items()]


def _with_outcome(experiment: Experiment, repeat: int, trial: Trial) -> Experiment:
    data = replace(experiment.data, target=trial.target, name=f"{experiment.data.name}, planted")
    if trial.values is not None:
        data = replace(data, values=trial.values, informative=trial.features)
    protocol = replace(
        experiment.protocol, seed=derive_seed(experiment.protocol.seed, repeat, "trial")
    )
    return replace(experiment, data=data, source=None, protocol=protocol)


def _joined(spec: RunSpec, singles: Sequence[Run]) -> Run:
    if failure := next((single.failure for single in singles if single.failure), None):
        return replace(blank_run(spec), failure=failure)
    selections = {rule: [single.selections[rule][0] for single in singles] for rule in spec.rules}
    run = replace(blank_run(spec), selections=selections)
    repeat_warnings(run)
    return run
