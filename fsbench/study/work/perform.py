"""What a worker does: turn cells into records. Only this file sees test rows."""

import os
import time
import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from fsbench.core.errors import FsbenchWarning
from fsbench.core.grouping import map_alike
from fsbench.outcomes.classes import METRICS, classification_metrics
from fsbench.predictors.registry import Case
from fsbench.store import Record
from fsbench.study.descriptions import SET_BY_STUDY, build
from fsbench.study.jobs import Cell, EvaluationCell, SelectionCell
from fsbench.study.work.environment import environment
from fsbench.study.work.fitting import Attempt, Fitted, fit_all
from fsbench.study.work.rows import Table
from fsbench.study.work.tuning import tune_ann, tune_selector

Computed = tuple[dict[str, Any], dict[str, np.ndarray]]


def compute(table: Table, cells: Sequence[Any], device: str) -> list[Record]:
    """The cells are all of one kind, and of one method and K or of one classifier."""
    # CPU time, so that other work on the machine does not make a method look slow.
    clock = time.process_time if device == "cpu" else time.perf_counter
    work = _select if isinstance(cells[0], SelectionCell) else _evaluate
    if work is _select:
        build(cells[0].method, {}, None, device)  # its imports are no part of its time
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        start = clock()
        computed = work(table, cells, device)
        seconds = (clock() - start) / len(cells)
    shown = [w for w in caught if issubclass(w.category, FsbenchWarning | UserWarning)]
    shared = {
        "seconds": seconds,
        "created": time.time(),
        "process": os.getpid(),
        "warnings": sorted({str(warning.message) for warning in shown}),
        "environment": environment(device),
    }
    return [_record(cell, shared, *each) for cell, each in zip(cells, computed, strict=True)]


def _record(
    cell: Cell, shared: dict[str, Any], about: dict[str, Any], arrays: dict[str, np.ndarray]
) -> Record:
    about = {"inputs": cell.inputs, "context": cell.context} | about | shared
    return Record(cell.kind, cell.key, about, arrays)


def _select(table: Table, cells: Sequence[SelectionCell], device: str) -> list[Computed]:
    tunings = [tune_selector(table, cell, device) if cell.tuning else {} for cell in cells]
    attempts = [
        Attempt({**c.params, **tuning.get("chosen", {})}, c.split.train, c.split.validation, c.seed)
        for c, tuning in zip(cells, tunings, strict=True)
    ]
    fits = fit_all(table, cells[0].method, cells[0].k, attempts, device)
    return [
        (_about_fit(fit) | {"tuning": tuning}, _arrays_of_fit(fit, table, cell.split.test))
        for cell, fit, tuning in zip(cells, fits, tunings, strict=True)
    ]


def _about_fit(fit: Fitted) -> dict[str, Any]:
    params = fit.selector._settled(fit.problem).get_params(deep=False)
    params |= params.pop("settings", {})  # those of a user's own estimator
    params = {name: v for name, v in params.items() if name not in (*SET_BY_STUDY, "estimator")}
    chosen = fit.ranking.chosen
    return {"params": params, "chosen": None if chosen is None else int(chosen)}


def _arrays_of_fit(fit: Fitted, table: Table, test: np.ndarray) -> dict[str, np.ndarray]:
    ranking, scaler = fit.ranking, fit.problem.scaler
    order, levels = ranking.order(fit.problem)
    details = dict(ranking.details)
    if ranking.predict is not None and len(test):
        predictions = ranking.predict(scaler.transform(table.X[test]))
        scored = [classification_metrics(table.y[test], scores) for scores in predictions]
        details |= {f"front_{name}": np.array([each[name] for each in scored]) for name in METRICS}
    arrays = {"order": order.astype(np.int32), "levels": levels.astype(np.int32)}
    if fit.selector.has_scores:
        arrays["scores"] = ranking.importances(fit.problem)
    return arrays | {f"details.{name}": array for name, array in details.items()}


def _evaluate(table: Table, cells: Sequence[EvaluationCell], device: str) -> list[Computed]:
    tunings = [tune_ann(table, cell, device) if cell.is_tuned else {} for cell in cells]
    cells = [
        replace(cell, classifier=replace(cell.classifier, **tuning.get("chosen", {})))
        for cell, tuning in zip(cells, tunings, strict=True)
    ]

    def predict(alike: list[EvaluationCell]) -> list[np.ndarray]:
        return alike[0].classifier.class_scores([_case(table, cell) for cell in alike], device)

    computed = []
    all_scores = map_alike(predict, cells, lambda cell: cell.classifier)
    for cell, tuning, scores in zip(cells, tunings, all_scores, strict=True):
        starts = [classification_metrics(table.y[cell.split.test], each) for each in scores]
        metrics = {name: float(np.mean([start[name] for start in starts])) for name in METRICS}
        about = {"params": asdict(cell.classifier), "tuning": tuning, "metrics": metrics}
        rows, predictions = cell.split.test, scores.argmax(axis=2)
        arrays = {"columns": cell.columns, "rows": rows, "predictions": predictions}
        computed.append((about, {name: array.astype(np.int32) for name, array in arrays.items()}))
    return computed


def _case(table: Table, cell: EvaluationCell) -> Case:
    train, test = cell.split.train, cell.split.test
    X, X_test = table.panel(train, cell.columns), table.panel(test, cell.columns)
    return Case.prepare(X, table.y[train], X_test, cell.seed)
