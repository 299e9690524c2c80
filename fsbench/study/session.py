"""Running a whole study."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

from fsbench.core.errors import warn
from fsbench.core.files import runs_folder
from fsbench.core.progress import log
from fsbench.data.dataset import Dataset
from fsbench.data.hazards import hazards
from fsbench.data.inspection import summary
from fsbench.store.files import Store
from fsbench.study.plan import plan_study
from fsbench.study.pools.local import LocalPool, usable_gpus
from fsbench.study.pools.resources import Resources
from fsbench.study.results import Results, Run
from fsbench.study.run_spec import RunSpec
from fsbench.study.runner import Runner
from fsbench.study.spec import Study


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


def introduce(data: Dataset) -> None:
    """Say what was read, and what may spoil the study."""
    log.info(summary(data))
    for hazard in hazards(data):
        warn(f"{data.name}: {hazard}")


def plan_one(study: Study) -> list[RunSpec]:
    """The runs of one method on one data set: several only under a sweep."""
    specs, _ = plan_study(study)
    introduce(specs[0].subject.data)
    return specs


def run_study(study: Study, resources: Resources) -> Results:
    """A method that fails is marked in the results, and the rest go on."""
    with open_runner(resources) as runner:
        on_gpu = any(each.device for each in study.adjust) and runner.pool.gpus
        specs, not_run = plan_study(study, "cuda" if on_gpu else "cpu")
        for subject in dict.fromkeys(spec.subject for spec in specs):
            if subject.data.files:
                introduce(subject.data)
        return gather(study, runner.run(specs), not_run)


def gather(study: Study, runs: Sequence[Run], not_run: Mapping[str, str] | None = None) -> Results:
    used = [name for run in runs for _, name in run.evaluations] or study.classifiers
    return Results(
        study.name, runs, [*dict.fromkeys(used)], study.seed, study.layout, not_run or {}
    )
