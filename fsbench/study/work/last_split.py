"""What a process keeps from one job to the next, since the jobs of one split follow each other."""

from dataclasses import dataclass, replace
from functools import cached_property

from fsbench.core.seeds import digest
from fsbench.pipeline.preprocessing import FittedSteps
from fsbench.pipeline.rows import Rows, TrainAndHeld
from fsbench.protocols.splitting import Split
from fsbench.study.plan.jobs import Job

MOST_STEPS_KEPT = 64  # they are small, and a split's evaluations come long after its selections


@dataclass(frozen=True)
class PreparedSplit:
    """A table after the steps that one split's training rows fitted."""

    steps: FittedSteps
    rows: Rows
    split: Split

    @cached_property
    def seen(self) -> TrainAndHeld:
        """Return the rows that selection and tuning may see: training and validation."""
        return TrainAndHeld(self.rows.take(self.split.train), self.rows.take(self.split.validation))


_steps: dict[str, FittedSteps] = {}
_last: dict[str, PreparedSplit] = {}


def prepared(table: Rows, job: Job) -> PreparedSplit:
    inputs = job.inputs
    beside = (table.covariates, table.sites, job.preprocessing.blocks)  # the data's key lacks these
    key = digest(inputs.data, inputs.split, inputs.prepare, *beside)
    if key not in _last:
        _last.clear()
        steps = _fitted_steps(table, job, key)
        rows = replace(table, X=steps.apply(table.X)) if job.preprocessing.steps else table
        _last[key] = PreparedSplit(steps, rows, job.split)
    return _last[key]


def forget() -> None:
    """Give the memory back, at the end of a study."""
    _steps.clear()
    _last.clear()


def _fitted_steps(table: Rows, job: Job, key: str) -> FittedSteps:
    if not job.preprocessing.steps:
        return job.preprocessing.fit(table)
    if key not in _steps:
        if len(_steps) >= MOST_STEPS_KEPT:
            del _steps[next(iter(_steps))]
        _steps[key] = job.preprocessing.fit(table.take(job.split.train))
    return _steps[key]
