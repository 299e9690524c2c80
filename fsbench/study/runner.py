"""The one rule: work out the jobs, compute those whose record is missing, and read the rest."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

from fsbench.core.errors import FsbenchError, warn
from fsbench.core.progress import log, track
from fsbench.core.wording import counted
from fsbench.store.files import Store
from fsbench.store.records import Record
from fsbench.study.jobs import Job, SelectionJob, evaluation_job, fitted_size, selection_job
from fsbench.study.pools.batching import make_tasks
from fsbench.study.pools.tasks import Pool, Task
from fsbench.study.results import Run
from fsbench.study.run_spec import PredictorSpec, RunSpec, Subject

Slot = TypeVar("Slot", bound=Hashable)


class Scoring(NamedTuple):
    """A run whose panels are to be scored."""

    run: Run
    subject: Subject
    predictors: Sequence[PredictorSpec]


@dataclass(frozen=True)
class Runner:
    store: Store
    pool: Pool

    def run(self, specs: Sequence[RunSpec]) -> list[Run]:
        pairs = zip(self.select(specs), specs, strict=True)
        return self.evaluate([Scoring(run, spec.subject, spec.predictors) for run, spec in pairs])

    def select(self, specs: Sequence[RunSpec]) -> list[Run]:
        """Each run with its selections, or its failure."""
        needs = [
            {
                k: [self._selection_job(spec, repeat, k) for repeat in range(spec.repeats)]
                for k in dict.fromkeys(fitted_size(spec, cut) for cut in spec.cuts)
            }
            for spec in specs
        ]
        found = self._obtain([spec.subject for spec in specs], needs, "Training", "fit")
        runs = []
        for spec, fits in zip(specs, found, strict=True):
            if isinstance(fits, FsbenchError):
                runs.append(replace(blank_run(spec), failure=fits))
            else:
                selections = {cut: fits[fitted_size(spec, cut)] for cut in spec.cuts}
                runs.append(replace(blank_run(spec), selections=selections))
                _repeat_warnings(runs[-1])
        return runs

    def evaluate(self, scorings: Sequence[Scoring]) -> list[Run]:
        """Each run with the scores of each repeat's own panels, or its failure."""
        needs = [
            {
                (cut, predictor.name): [
                    evaluation_job(subject, repeat, panel, predictor)
                    for repeat, panel in enumerate(run.panels(cut))
                ]
                for cut in (() if run.failure else run.cuts)
                for predictor in predictors
            }
            for run, subject, predictors in scorings
        ]
        found = self._obtain([each.subject for each in scorings], needs, "Evaluating", "evaluation")
        return [
            replace(run, failure=scores, selections={})
            if isinstance(scores, FsbenchError)
            else replace(run, evaluations=scores)
            for (run, *_), scores in zip(scorings, found, strict=True)
        ]

    def _selection_job(self, spec: RunSpec, repeat: int, k: int | None) -> SelectionJob:
        """For a greedy method, a deeper stored fit serves too."""
        job = deeper = selection_job(spec, repeat, k)
        d = spec.subject.data.X.shape[1]
        while job.method.ranking == "prefix" and deeper.inputs.k:
            if self.store.path(deeper.inputs.kind, deeper.inputs.key).exists():
                return deeper
            if deeper.inputs.k == d:
                break
            deeper = selection_job(spec, repeat, min(2 * deeper.inputs.k, d))
        return job

    def _obtain(
        self,
        subjects: Sequence[Subject],
        needs: Sequence[Mapping[Slot, Sequence[Job]]],
        activity: str,
        noun: str,
    ) -> Iterator[dict[Slot, list[Any]] | FsbenchError]:
        """For each run, the results of its jobs or the error that stopped it."""
        jobs: dict[str, Job] = {}
        users: dict[str, list[int]] = defaultdict(list)
        for run, slots in enumerate(needs):
            for job in (job for repeats in slots.values() for job in repeats):
                jobs.setdefault(job.inputs.key, job)
                users[job.inputs.key].append(run)
        stored = (self.store.read(job.inputs.kind, key) for key, job in jobs.items())
        results: dict[str, Any] = {raw.key: Record.parse(raw).result for raw in stored if raw}
        failures: dict[int, FsbenchError] = {}

        def runs_of(task: Task) -> set[int]:
            return {run for job in task.jobs for run in users[job.inputs.key]}

        if missing := [(subjects[users[k][0]], job) for k, job in jobs.items() if k not in results]:
            tasks = make_tasks(missing, self.pool)
            log.info(f"Computing {counted(len(missing), noun)}; {len(results):,} stored already.")
            wanted = (task for task in tasks if runs_of(task) - failures.keys())
            with track(activity, sum(task.cost for task in tasks)) as advance:
                for task, delivery in self.pool.run(tasks, wanted):
                    if isinstance(delivery, FsbenchError):
                        failures |= dict.fromkeys(runs_of(task), delivery)
                    else:
                        for record in delivery:
                            self.store.write(record.raw())
                            results[record.inputs.key] = record.result
                    advance(task.cost)
        for run, slots in enumerate(needs):
            yield failures.get(run) or {
                slot: [results[job.inputs.key] for job in each] for slot, each in slots.items()
            }


def blank_run(spec: RunSpec) -> Run:
    subject, selector = spec.subject, spec.selector
    return Run(
        subject.data,
        selector.method.name,
        spec.variant,
        selector.params,
        selector.method.citation,
        subject.protocol.shares,
        [subject.split(repeat) for repeat in range(spec.repeats)],
        spec.cuts,
        selector.shortcuts,
    )


def _repeat_warnings(run: Run) -> None:
    """A fit's warnings hold whenever it is used, not only when it is computed."""
    where = f"{run.label} on {run.data.name}"
    for cut, fits in run.selections.items():
        warned = [fit.warnings for fit in fits if fit.warnings]
        for message in warned[0] if warned else ():
            warn(f"{where}, in {len(warned)} of {len(fits)} fits: {message}")
        if short := [f.chosen for f in fits if f.chosen is not None and f.chosen < cut.size]:
            warn(
                f"{where}: in {len(short)} of {len(fits)} fits the method chose fewer than "
                f"{cut.size} features (as few as {min(short)}); the rest of those panels is "
                "filled in."
            )
