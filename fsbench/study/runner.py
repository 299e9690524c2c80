"""The one rule: work out the cells, compute the missing ones, and read the rest."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from fsbench.core.errors import FsbenchError
from fsbench.core.progress import log, track
from fsbench.core.wording import counted
from fsbench.store import Record, Store
from fsbench.study.from_records import evaluation_of, repeat_warnings, selection_of
from fsbench.study.jobs import (
    Cell,
    EvaluationCell,
    SelectionCell,
    evaluation_cell,
    fitted_size,
    selection_cell,
)
from fsbench.study.plan import Plan
from fsbench.study.pools.batching import make_tasks
from fsbench.study.pools.tasks import Pool, Task

Slot = TypeVar("Slot", bound=Hashable)


@dataclass
class Runner:
    store: Store
    pool: Pool
    used: dict[str, float] = field(default_factory=dict)  # when each record in use was made

    def select(self, plans: Sequence[Plan]) -> None:
        """Fill in each run's selections, or its failure."""
        needs = [
            {
                k: [self._selection_cell(plan, repeat, k) for repeat in range(len(plan.run.splits))]
                for k in dict.fromkeys(fitted_size(plan, top) for top in plan.sizes)
            }
            for plan in plans
        ]
        for plan, records in self._fill(plans, needs, "Training", "fit"):
            for top in plan.sizes:
                fitted = records[fitted_size(plan, top)]
                plan.run.selections[top] = [selection_of(r, plan.run.data) for r in fitted]
                repeat_warnings(plan.run, fitted, top)

    def evaluate(self, plans: Sequence[Plan]) -> None:
        """Score each repeat's own panels."""
        plans = [plan for plan in plans if not plan.error]
        needs = [
            {
                (top, name): [evaluation_cell(plan, r, top, name) for r in range(len(selections))]
                for top, selections in plan.run.selections.items()
                for name in plan.classifiers
            }
            for plan in plans
        ]
        for plan, records in self._fill(plans, needs, "Evaluating", "evaluation"):
            for slot, scored in records.items():
                plan.run.evaluations[slot] = [evaluation_of(record) for record in scored]

    def _selection_cell(self, plan: Plan, repeat: int, k: int | None) -> SelectionCell:
        """For a greedy method, a deeper stored fit serves too."""
        cell = deeper = selection_cell(plan, repeat, k)
        d = plan.run.data.X.shape[1]
        while plan.method.ranking == "prefix" and deeper.k:
            if self.store.path(deeper.kind, deeper.key).exists():
                return deeper
            if deeper.k == d:
                break
            deeper = selection_cell(plan, repeat, min(2 * deeper.k, d))
        return cell

    def _fill(
        self,
        plans: Sequence[Plan],
        needs: Sequence[dict[Slot, list[SelectionCell]] | dict[Slot, list[EvaluationCell]]],
        activity: str,
        noun: str,
    ) -> Iterator[tuple[Plan, dict[Slot, list[Record]]]]:
        cells: dict[str, Cell] = {}
        users: dict[str, list[Plan]] = defaultdict(list)
        for plan, slots in zip(plans, needs, strict=True):
            for cell in (cell for repeats in slots.values() for cell in repeats):
                cells.setdefault(cell.key, cell)
                users[cell.key].append(plan)
        records = {key: r for key, cell in cells.items() if (r := self.store.read(cell.kind, key))}
        if missing := [cell for key, cell in cells.items() if key not in records]:
            tasks = make_tasks([(users[cell.key][0], cell) for cell in missing], self.pool)
            log.info(f"Computing {counted(len(missing), noun)}; {len(records):,} stored already.")
            records |= self._compute(tasks, users, activity)
        self.used |= {key: record.about["created"] for key, record in records.items()}
        for plan, slots in zip(plans, needs, strict=True):
            if not plan.error:
                yield plan, {slot: [records[c.key] for c in each] for slot, each in slots.items()}

    def _compute(
        self, tasks: list[Task], users: dict[str, list[Plan]], activity: str
    ) -> dict[str, Record]:
        def plans_of(task: Task) -> list[Plan]:
            return [plan for cell in task.cells for plan in users[cell.key]]

        records = {}
        wanted = (task for task in tasks if not all(plan.error for plan in plans_of(task)))
        with track(activity, sum(task.cost for task in tasks)) as advance:
            for task, outcome in self.pool.run(tasks, wanted):
                if isinstance(outcome, FsbenchError):
                    for plan in plans_of(task):
                        plan.fail(outcome)
                else:
                    for record in outcome:
                        self.store.write(record)
                        records[record.key] = record
                advance(task.cost)
        return records
