"""Running a whole study."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from fsbench.core.errors import InputError, RunError, warn
from fsbench.core.files import runs_folder
from fsbench.core.progress import log
from fsbench.core.seeds import digest
from fsbench.data import Dataset, hazards, summary
from fsbench.store import Store
from fsbench.study.parameters import method_settings
from fsbench.study.plan import Plan, Subject, load_subject, plan_run
from fsbench.study.pools.local import LocalPool, usable_gpus
from fsbench.study.results import Results
from fsbench.study.runner import Runner
from fsbench.study.spec import Study


@dataclass(frozen=True)
class Resources:
    """Where to compute. No part of a cell's key."""

    device: str = "auto"
    jobs: int | None = None
    cluster: str | None = None


@contextmanager
def open_runner(resources: Resources) -> Iterator[Runner]:
    """Workers start only if something is missing, and end with the block."""
    store = Store(runs_folder())
    if resources.device != "auto" and resources.cluster in (None, "local"):
        usable_gpus(resources.device)  # a missing GPU is an error even if nothing needs it
    if resources.cluster:
        from fsbench.study.pools.cluster import ClusterPool

        with closing(ClusterPool(resources.cluster, resources.device, resources.jobs)) as cluster:
            cluster.connect()
            yield Runner(store, cluster)
    else:
        with closing(LocalPool(resources.device, resources.jobs)) as pool:
            yield Runner(store, pool)


def plan_study(study: Study, runner: Runner) -> tuple[list[Plan], dict[str, str]]:
    """The runs, and the reason for each data set that could not be fetched."""
    settings = method_settings(study)
    device = "cuda" if any(each.device for each in study.adjust) and runner.pool.gpus else "cpu"
    adjustments = [each for each in study.adjust if each.device in (None, device)]
    subjects: list[Subject] = []
    not_run = {}
    for source in dict.fromkeys(study.data):
        try:
            subjects.append(load_subject(source, study))
        except RunError as error:
            if len(study.data) == 1:
                raise
            not_run[source.path] = str(error)
            warn(f"{source.path} is not run: {error}")
    if not subjects:
        raise RunError("None of the data sets could be fetched; see the warnings above.")
    _require_distinct_names([subject.data for subject in subjects])
    plans: dict[tuple[str, str], Plan] = {}
    for subject in subjects:
        for setting in settings:
            plan = plan_run(study, subject, setting, adjustments)
            twin = plans.setdefault((subject.data.name, plan.run.label), plan)
            if twin.params != plan.params:
                raise InputError(
                    f"Two methods are labelled {plan.run.label}; change one's variant."
                )
    return list(plans.values()), not_run


def _require_distinct_names(sets: Sequence[Dataset]) -> None:
    names = [data.name for data in sets]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"Two data sets are named {twice}; rename one file, or list it once.")


def introduce(data: Dataset, *, in_full: bool) -> None:
    """Say what was read, and what may spoil the study."""
    if in_full:
        log.info(summary(data))
    for hazard in hazards(data):
        warn(f"{data.name}: {hazard}")


def plan_one(study: Study, runner: Runner) -> list[Plan]:
    """The plans of one method on one data set: several only under a sweep."""
    plans, _ = plan_study(study, runner)
    introduce(plans[0].run.data, in_full=True)
    return plans


def raise_failure(plans: Sequence[Plan]) -> None:
    for plan in plans:
        if plan.error:
            plan.error.args = (f"{plan.run.label} failed on {plan.run.data.name}: {plan.error}",)
            raise plan.error


def train(study: Study, resources: Resources) -> list[Plan]:
    with open_runner(resources) as runner:
        plans = plan_one(study, runner)
        runner.select(plans)
    raise_failure(plans)
    return plans


def run_study(study: Study, resources: Resources) -> Results:
    """A method that fails is marked in the results, and the rest go on."""
    with open_runner(resources) as runner:
        plans, not_run = plan_study(study, runner)
        for subject in {id(plan.subject): plan.subject for plan in plans}.values():
            if subject.source and subject.source.files:
                introduce(subject.data, in_full=True)
        runner.select(plans)
        runner.evaluate(plans)
    return gather(study, plans, runner, not_run)


def gather(
    study: Study, plans: Sequence[Plan], runner: Runner, not_run: dict[str, str] | None = None
) -> Results:
    runs = [plan.run for plan in plans]
    top = sorted({size for plan in plans if plan.run.method != "all" for size in plan.sizes})
    classifiers = list(dict.fromkeys(name for plan in plans for name in plan.classifiers))
    names = {
        run.data.name: (run.data.feature_names, run.data.class_names, run.data.covariate_names)
        for run in runs
    }
    outline = [(run.label, run.failure, run.shortcuts, len(run.splits)) for run in runs]
    results = Results(study.name, runs, top, classifiers, study.seed, study.layout, not_run or {})
    results.digest = digest(runner.used, names, outline, top, study.model_dump(), not_run)
    return results
