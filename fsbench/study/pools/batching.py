"""Which missing jobs travel together as one task."""

from collections.abc import Sequence

from fsbench.core.grouping import grouped
from fsbench.core.memory import available_memory, require_memory
from fsbench.study.cuts import EVERYTHING
from fsbench.study.descriptions import build
from fsbench.study.jobs import Job, SelectionJob
from fsbench.study.pools.tasks import Pool, Task
from fsbench.study.run_spec import Subject
from fsbench.study.work.rows import Rows

# Methods and predictors quick enough that sending a job costs as much as computing it.
QUICK = ("anova", "random", EVERYTHING, "svc")
QUICK_TASK_SECONDS = 0.1
BYTES_TO_PREPARE_A_VALUE = 24


def make_tasks(missing: Sequence[tuple[Subject, Job]], pool: Pool) -> list[Task]:
    """On a GPU, like jobs share a stack. On a CPU a stack holds the networks of one job only, so
    that a result never depends on --jobs or on what was stored before."""
    fits = [job for _, job in missing if isinstance(job, SelectionJob)]
    for job in {(job.method.name, repr(job.params)): job for job in fits}.values():
        build(job.method, job.params, None, "cpu")  # refuses bad values before any work
    tasks = []
    for (subject, name, is_stacked, columns, _), alike in grouped(missing, _likeness).items():
        jobs = [job for _, job in alike]
        values = len(jobs[0].split.train) * columns
        memory = BYTES_TO_PREPARE_A_VALUE * values + 1e4 * columns * is_stacked
        require_memory(
            BYTES_TO_PREPARE_A_VALUE * values,
            f"Fitting {name} on {subject.data.name}",
            "Use fewer rows (--set max_rows=N) or fewer features.",
        )
        if name in QUICK:
            cost = 0.003 + 3e-8 * values
        else:
            cost = 0.2 + (1e-6 * values + 2e-3 * columns) * (1 if is_stacked else 0.2)
        on_gpu = is_stacked and pool.gpus > 0
        if on_gpu:
            size = min(-(-len(jobs) // pool.gpus), int(available_memory() / (16 * values)))
        else:
            size = int(QUICK_TASK_SECONDS / cost)
        size, table = max(size, 1), Rows.of(subject.data)
        parts = [jobs[start : start + size] for start in range(0, len(jobs), size)]
        tasks += [Task(table, part, on_gpu, cost * len(part), memory) for part in parts]
    return tasks


def _likeness(pair: tuple[Subject, Job]) -> tuple[Subject, str, bool, int, int | None]:
    """With the method's or predictor's name, whether that is stacked, its columns and its K."""
    subject, job = pair
    if isinstance(job, SelectionJob):
        d = subject.data.X.shape[1]
        return subject, job.method.name, job.method.is_stacked, d, job.inputs.k
    return subject, job.inputs.classifier, job.predictor.stacked, len(job.columns), None
