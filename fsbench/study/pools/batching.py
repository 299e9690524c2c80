"""Which missing jobs travel together as one task."""

from collections.abc import Sequence
from operator import itemgetter

from fsbench.core.grouping import grouped
from fsbench.core.memory import available_memory
from fsbench.pipeline.rows import Rows
from fsbench.study.plan.jobs import Job, SelectionJob
from fsbench.study.plan.run_spec import Experiment
from fsbench.study.pools.costs import cost_of
from fsbench.study.pools.tasks import Pool, Task
from fsbench.study.spec.descriptions import build

QUICK_TASK_SECONDS = 0.1  # jobs much quicker than this would cost as much to send as to compute


def make_tasks(missing: Sequence[tuple[Experiment, Job]], pool: Pool) -> list[Task]:
    """On a GPU, like jobs share a stack. On a CPU a stack holds the networks of one job only, so
    that a result never depends on --jobs or on what was stored before.

    The GPUs' tasks come first. Methods take turns, so that the pace so far foretells the rest.
    """
    fits = [job for _, job in missing if isinstance(job, SelectionJob)]
    for job in {
        (job.method.name, repr(job.params), repr(job.tuning)): job for job in fits
    }.values():
        build(job.method, job.params, None, "cpu")  # refuses bad values before any work
        for name, values in job.tuning.grid.items() if job.tuning else ():
            for value in values:
                build(job.method, {**job.params, name: value}, None, "cpu")
    placed, turns = [], {experiment: at for at, (experiment, _) in enumerate(missing)}
    for (experiment, _, is_stacked, _), alike in grouped(missing, _likeness).items():
        # The jobs of one split follow each other, and so share its preprocessing.
        jobs = sorted((job for _, job in alike), key=lambda job: job.context.repeat)
        costs = [cost_of(experiment, job) for job in jobs]
        memory, table = max(bytes for _, bytes in costs), Rows.of(experiment.data)
        if on_gpu := is_stacked and pool.gpus > 0:
            size = min(-(-len(jobs) // pool.gpus), int(available_memory() / max(memory, 1)))
        else:
            size = 1 if is_stacked else int(QUICK_TASK_SECONDS / max(cost for cost, _ in costs))
        for start in range(0, len(jobs), size := max(size, 1)):
            seconds = sum(cost for cost, _ in costs[start : start + size])
            task = Task(table, jobs[start : start + size], on_gpu, seconds, memory)
            placed.append(((not on_gpu, start / len(jobs), turns[experiment]), task))
    return [task for _, task in sorted(placed, key=itemgetter(0))]


def _likeness(pair: tuple[Experiment, Job]) -> tuple[Experiment, str, bool, int | None]:
    """Return what jobs of one task share: the experiment, the method or predictor, stacking and
    a size."""
    experiment, job = pair
    if isinstance(job, SelectionJob):
        return experiment, job.method.name, job.method.is_stacked, job.inputs.k
    is_stacked, size = job.predictor.stacked, len(job.columns)
    return (
        experiment,
        job.inputs.classifier,
        is_stacked,
        size if is_stacked else size == experiment.data.shape[1],
    )
