"""Turning jobs into records. Only this file sees test rows."""

import os
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fsbench.core.errors import RunError
from fsbench.core.grouping import map_alike
from fsbench.core.matrices import dense
from fsbench.core.stopwatch import timed
from fsbench.core.threads import one_thread
from fsbench.engine.steps_taken import steps_taken
from fsbench.pipeline.fitted import PreparedPanel, fit_pipelines
from fsbench.pipeline.predictors.within_sites import within_sites
from fsbench.pipeline.rows import Rows, TrainAndHeld
from fsbench.store.records import Evaluation, Record, Selection
from fsbench.study.plan.jobs import EvaluationJob, Job, SelectionJob
from fsbench.study.spec.descriptions import SET_BY_STUDY, SET_FOR_BUILT_INS, build
from fsbench.study.work.environment import environment
from fsbench.study.work.last_split import prepared
from fsbench.study.work.selector_fits import Attempt, Fitted, fit_all, held_values
from fsbench.study.work.tuning import tune_predictor, tune_selector

MOST_EXACT_SCORES = 20_000  # more are stored as float32


def _cpu_seconds() -> float:
    """Return the CPU time of this process and of its children, running or ended."""
    import psutil

    own = os.times()
    seconds = time.process_time() + own.children_user + own.children_system
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):  # it has just ended
            seconds += sum(child.cpu_times()[:4])
    return seconds


def _clock(job: Job, device: str) -> Callable[[], float]:
    """Return CPU time, so that other work on the machine does not make a method look slow."""
    if device != "cpu":
        return time.perf_counter
    # Looking for children takes milliseconds, and only a user's own code can have any.
    name = job.method.name if isinstance(job, SelectionJob) else job.inputs.classifier
    return _cpu_seconds if ":" in name else time.process_time


def compute(table: Rows, jobs: Sequence[Any], device: str) -> list[Record]:
    """The jobs are all of one kind, and of one method and K or of one predictor."""
    clock = _clock(jobs[0], device)
    work = _select if isinstance(jobs[0], SelectionJob) else _evaluate
    if work is _select:
        build(jobs[0].method, {}, None, device)  # its imports are no part of its time
    with warnings.catch_warnings(record=True) as caught, steps_taken() as steps:
        warnings.simplefilter("always")
        with one_thread():
            prepared(table, jobs[0])  # which other methods share, so it is no part of the time
            with timed(clock, time.process_time if device == "cpu" else clock) as watch:
                results = work(table, jobs, device)
    shared: dict[str, Any] = {
        "seconds": watch.seconds / len(jobs),
        "process": os.getpid(),
        "warnings": sorted({str(w.message) for w in caught if issubclass(w.category, UserWarning)}),
        "environment": environment(device, steps),
    }
    pairs = zip(jobs, results, strict=True)
    return [Record(job.inputs, job.context, replace(result, **shared)) for job, result in pairs]


def _select(table: Rows, jobs: Sequence[SelectionJob], device: str) -> list[Selection]:
    tunings, attempts = [], []
    for job in jobs:
        seen = job.constraints.hidden_from(prepared(table, job).seen)
        tunings.append(tune_selector(seen, job, device) if job.tuning else {})
        params = {**job.params, **tunings[-1].get("chosen", {})}
        attempts.append(Attempt(params, *seen, job.inputs.seed))
    fits = fit_all(jobs[0].method, jobs[0].inputs.k, attempts, device, jobs[0].preprocessing.blocks)
    return [_selection(*each, table) for each in zip(jobs, fits, tunings, strict=True)]


def _selection(job: SelectionJob, fit: Fitted, tuning: dict[str, Any], table: Rows) -> Selection:
    params = fit.selector._settled(fit.problem)._params()
    own = params.pop("settings", {})  # those of a user's own method
    hidden = (*SET_BY_STUDY, *SET_FOR_BUILT_INS, "estimator")
    params = {name: value for name, value in params.items() if name not in hidden} | own
    ranking, details = fit.ranking, dict(fit.ranking.details)
    if ranking.predict is not None and len(job.split.test):
        test = prepared(table, job).rows.take(job.split.test)
        details |= ranking.predict.test_details(held_values(fit.problem, test), test.y)
    order, levels = ranking.order(fit.problem)
    selection = Selection(
        order.astype(np.int32),
        levels.astype(np.int32),
        ranking.importances(fit.problem) if fit.selector.has_scores else None,
        details,
        None if ranking.chosen is None else int(ranking.chosen),
        params=params,
        tuning=tuning,
    )
    return job.constraints.imposed_on(selection)


def _evaluate(table: Rows, jobs: Sequence[EvaluationJob], device: str) -> list[Evaluation]:
    def tuned(job: EvaluationJob) -> dict[str, Any]:
        has_inputs = len(job.columns) > 0 or table.covariates is not None
        if not (job.inputs.tuned and has_inputs):
            return {}
        rows, parts = prepared(table, job).rows, (job.split.train, job.split.validation)
        seen = TrainAndHeld(*(rows.take(part, job.columns) for part in parts))
        return tune_predictor(seen, job, device)

    tunings = list(map(tuned, jobs))
    jobs = [
        replace(job, predictor=replace(job.predictor, **tuning["chosen"])) if tuning else job
        for job, tuning in zip(jobs, tunings, strict=True)
    ]
    scores = map_alike(partial(_test_scores, table, device), jobs, lambda job: job.predictor)
    return [_evaluation(table, *each) for each in zip(jobs, scores, tunings, strict=True)]


def _test_scores(table: Rows, device: str, jobs: Sequence[EvaluationJob]) -> list[np.ndarray]:
    """Fit each job's pipeline on its training rows, and return its scores for the test rows."""
    panels, tests, predictor = [], [], jobs[0].predictor
    for job in jobs:
        ready = prepared(table, job)
        steps, rows = ready.steps, ready.rows
        train, test = (rows.take(own, job.columns) for own in (job.split.train, job.split.test))
        if job.inputs.within_panel:
            steps = steps.within_panel(table.take(job.split.train, job.columns).X, job.columns)
            X = dense(steps.apply(table.X, job.columns))
            train, test = replace(train, X=X[job.split.train]), replace(test, X=X[job.split.test])
        panels.append(PreparedPanel(steps, job.columns, train, job.inputs.seed))
        tests.append(test)
    if jobs[0].inputs.sites:
        pipelines = [
            fit_pipelines(within_sites(predictor, panel.train.sites), [panel], device)[0]
            for panel in panels
        ]
    else:
        pipelines = fit_pipelines(predictor, panels, device)
    pairs = zip(pipelines, tests, strict=True)
    return [pipeline.panel_scores(test.X, test.covariates) for pipeline, test in pairs]


def _evaluation(
    table: Rows, job: EvaluationJob, scores: np.ndarray, tuning: dict[str, Any]
) -> Evaluation:
    if not np.isfinite(scores).all():
        raise RunError(f"{job.inputs.classifier} gave predictions that are not finite numbers.")
    outcome, test = table.target.outcome, job.split.test
    starts = [outcome.measure(table.y[test], each) for each in scores]
    return Evaluation(
        {name: float(np.mean([start[name] for start in starts])) for name in starts[0]},
        job.columns.astype(np.int32),
        test.astype(np.int32),
        outcome.predictions(scores),
        scores.astype(np.float32) if scores.size > MOST_EXACT_SCORES else scores,
        params=job.predictor.params(),
        tuning=tuning,
    )
