"""Which missing cells travel together as one task."""

from collections.abc import Hashable, Sequence

from fsbench.core.grouping import partition
from fsbench.core.memory import available_memory, require_memory
from fsbench.study.descriptions import build
from fsbench.study.jobs import Cell, EvaluationCell, SelectionCell
from fsbench.study.plan import Plan
from fsbench.study.pools.tasks import Pool, Task
from fsbench.study.work.rows import Table

# Methods and classifiers quick enough that sending a cell costs as much as computing it.
QUICK = ("anova", "random", "all", "svc")
QUICK_TASK_SECONDS = 0.1
BYTES_TO_PREPARE_A_VALUE = 24


def make_tasks(missing: Sequence[tuple[Plan, Cell]], pool: Pool) -> list[Task]:
    """On a GPU, like cells share a stack. On a CPU a stack holds the networks of one cell only, so
    that a result never depends on --jobs or on what was stored before."""
    for plan in {id(plan): plan for plan, cell in missing if cell.kind == "selections"}.values():
        build(plan.method, plan.params, None, "cpu")  # refuses bad values before any work
    tasks = []
    for alike in partition(missing, lambda pair: (id(pair[0].subject), _likeness(pair[1]))):
        data, cells = alike[0][0].run.data, [cell for _, cell in alike]
        name, is_stacked, columns = _traits(cells[0], data.X.shape[1])
        values = len(cells[0].split.train) * columns
        memory = BYTES_TO_PREPARE_A_VALUE * values + 1e4 * columns * is_stacked
        require_memory(
            BYTES_TO_PREPARE_A_VALUE * values,
            f"Fitting {name} on {data.name}",
            "Use fewer rows (--set max_rows=N) or fewer features.",
        )
        if name in QUICK:
            cost = 0.003 + 3e-8 * values
        else:
            cost = 0.2 + (1e-6 * values + 2e-3 * columns) * (1 if is_stacked else 0.2)
        on_gpu = is_stacked and pool.gpus > 0
        if on_gpu:
            size = min(-(-len(cells) // pool.gpus), int(available_memory() / (16 * values)))
        else:
            size = int(QUICK_TASK_SECONDS / cost)
        size, table = max(size, 1), Table.of(data)
        parts = [cells[start : start + size] for start in range(0, len(cells), size)]
        tasks += [Task(table, part, on_gpu, cost * len(part), memory) for part in parts]
    return tasks


def _traits(cell: Cell, n_features: int) -> tuple[str, bool, int]:
    """Its method's or classifier's name, whether that is stacked, and the columns that it reads."""
    if isinstance(cell, SelectionCell):
        return cell.method.name, cell.method.is_stacked, n_features
    assert isinstance(cell, EvaluationCell)
    return cell.inputs["classifier"], cell.classifier.stacked, len(cell.columns)


def _likeness(cell: Cell) -> Hashable:
    if isinstance(cell, SelectionCell):
        return cell.method.name, cell.k
    assert isinstance(cell, EvaluationCell)
    return cell.inputs["classifier"], len(cell.columns)
