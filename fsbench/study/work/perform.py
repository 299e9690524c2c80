"""Turning jobs into records. Only this file sees test rows."""

import os
import time
import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from fsbench.core.grouping import map_alike
from fsbench.outcomes.classes import METRICS, classification_metrics
from fsbench.predictors.base import Case
from fsbench.store.records import Evaluation, Record, Selection
from fsbench.study.descriptions import SET_BY_STUDY, build
from fsbench.study.jobs import EvaluationJob, Job, SelectionJob
from fsbench.study.work.environment import environment
from fsbench.study.work.rows import Rows, Seen
from fsbench.study.work.selector_fits import Attempt, Fitted, fit_all
from fsbench.study.work.tuning import tune_predictor, tune_selector


def compute(table: Rows, jobs: Sequence[Any], device: str) -> list[Record]:
    """The jobs are all of one kind, and of one method and K or of one predictor."""
    # CPU time, so that other work on the machine does not make a method look slow.
    clock = time.process_time if device == "cpu" else time.perf_counter
    work = _select if isinstance(jobs[0], SelectionJob) else _evaluate
    if work is _select:
        build(jobs[0].method, {}, None, device)  # its imports are no part of its time
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        start = clock()
        results = work(table, jobs, device)
        seconds = (clock() - start) / len(jobs)
    shared: dict[str, Any] = {
        "seconds": seconds,
        "process": os.getpid(),
        "warnings": sorted({str(w.message) for w in caught if issubclass(w.category, UserWarning)}),
        "environment": environment(device),
    }
    pairs = zip(jobs, results, strict=True)
    return [Record(job.inputs, job.context, replace(result, **shared)) for job, result in pairs]


def _seen(table: Rows, job: Job, columns: np.ndarray | None = None) -> Seen:
    return Seen(table.take(job.split.train, columns), table.take(job.split.validation, columns))


def _select(table: Rows, jobs: Sequence[SelectionJob], device: str) -> list[Selection]:
    tunings, attempts = [], []
    for job in jobs:
        seen = _seen(table, job)
        tunings.append(tune_selector(seen, job, device) if job.tuning else {})
        params = {**job.params, **tunings[-1].get("chosen", {})}
        attempts.append(Attempt(params, *seen, job.inputs.seed))
    fits = fit_all(jobs[0].method, jobs[0].inputs.k, attempts, device)
    return [_selection(*each, table) for each in zip(jobs, fits, tunings, strict=True)]


def _selection(job: SelectionJob, fit: Fitted, tuning: dict[str, Any], table: Rows) -> Selection:
    params = fit.selector._settled(fit.problem).get_params(deep=False)
    params |= params.pop("settings", {})  # those of a user's own estimator
    ranking, details = fit.ranking, dict(fit.ranking.details)
    if ranking.predict is not None and len(job.split.test):
        test = table.take(job.split.test)
        details |= ranking.predict.test_details(fit.problem.scaler.transform(test.X), test.y)
    order, levels = ranking.order(fit.problem)
    return Selection(
        order.astype(np.int32),
        levels.astype(np.int32),
        ranking.importances(fit.problem) if fit.selector.has_scores else None,
        details,
        None if ranking.chosen is None else int(ranking.chosen),
        params={name: v for name, v in params.items() if name not in (*SET_BY_STUDY, "estimator")},
        tuning=tuning,
    )


def _evaluate(table: Rows, jobs: Sequence[EvaluationJob], device: str) -> list[Evaluation]:
    tunings = [
        tune_predictor(_seen(table, job, job.columns), job, device) if job.inputs.tuned else {}
        for job in jobs
    ]
    jobs = [
        replace(job, predictor=replace(job.predictor, **tuning.get("chosen", {})))
        for job, tuning in zip(jobs, tunings, strict=True)
    ]

    def predict(alike: list[EvaluationJob]) -> list[np.ndarray]:
        return alike[0].predictor.class_scores([_case(table, job) for job in alike], device)

    evaluations = []
    all_scores = map_alike(predict, jobs, lambda job: job.predictor)
    for job, tuning, scores in zip(jobs, tunings, all_scores, strict=True):
        starts = [classification_metrics(table.y[job.split.test], each) for each in scores]
        metrics = {name: float(np.mean([start[name] for start in starts])) for name in METRICS}
        arrays = (a.astype(np.int32) for a in (job.columns, job.split.test, scores.argmax(axis=2)))
        params = asdict(job.predictor)
        evaluations.append(Evaluation(metrics, *arrays, params=params, tuning=tuning))
    return evaluations


def _case(table: Rows, job: EvaluationJob) -> Case:
    train, test = (table.take(rows, job.columns) for rows in (job.split.train, job.split.test))
    return Case.prepare(train.predictors(), train.y, test.predictors(), job.inputs.seed)
