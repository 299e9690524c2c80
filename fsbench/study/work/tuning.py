"""Choosing parameters on held-out rows: the validation rows, or five folds of the training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid, ParameterSampler

from fsbench.core.errors import InputError
from fsbench.core.seeds import derive_seed
from fsbench.predictors.registry import ANN, Case
from fsbench.protocols.splitting import folds
from fsbench.study.jobs import Cell, EvaluationCell, SelectionCell
from fsbench.study.plan import Tuning
from fsbench.study.spec import DEFAULT_TOP
from fsbench.study.work.fitting import Attempt, fit_all
from fsbench.study.work.rows import Table

FOLDS = 5

InnerSplit = tuple[np.ndarray, np.ndarray]


def candidates(tuning: Tuning, seed: int) -> list[dict[str, Any]]:
    """The untuned setting, then distinct draws from the grid, `budget` in all."""
    grid = {name: list(values) for name, values in tuning.grid.items()}
    draws = min(tuning.budget - 1, len(ParameterGrid(grid)))
    return [{}, *ParameterSampler(grid, draws, random_state=derive_seed(seed, "candidates"))]


def tune_selector(table: Table, cell: SelectionCell, device: str) -> dict[str, Any]:
    """The candidates, the ANN's held-out accuracy on each one's panels, and the best."""
    assert cell.tuning
    d, tried = table.X.shape[1], candidates(cell.tuning, cell.seed)
    sizes = [cell.k] if cell.k and cell.method.ranking == "per_k" else DEFAULT_TOP
    ann = ANN(starts=1).settled(len(cell.split.train), on_all_features=False)
    inner = _inner_splits(table, cell)
    trials = [(candidate, rows) for candidate in tried for rows in inner]
    # The held-out rows judge the candidates, so no candidate gets them for its own validation.
    attempts = [Attempt({**cell.params, **c}, kept, None, cell.seed) for c, (kept, _) in trials]
    fits = fit_all(table, cell.method, cell.k, attempts, device)
    panels = [
        (np.sort(fit.ranking.order(fit.problem)[0][: min(size, d)]), rows)
        for fit, (_, rows) in zip(fits, trials, strict=True)
        for size in sizes
    ]
    scores = _accuracies(table, ann, panels, cell.seed, device).reshape(len(tried), -1).mean(axis=1)
    return _outcome(tried, scores)


def tune_ann(table: Table, cell: EvaluationCell, device: str) -> dict[str, Any]:
    ann = cell.classifier
    assert isinstance(ann, ANN)
    tried = [{"hidden": width} for width in dict.fromkeys((ann.hidden, *ann.widths_to_tune))]
    panels = [(cell.columns, rows) for rows in _inner_splits(table, cell)]
    anns = [replace(ann, starts=1, **candidate) for candidate in tried]
    scores = [_accuracies(table, each, panels, cell.seed, device).mean() for each in anns]
    return _outcome(tried, np.array(scores))


def _outcome(tried: Sequence[Mapping[str, Any]], scores: np.ndarray) -> dict[str, Any]:
    """A tie goes to the first candidate, the untuned one."""
    best = int(scores.round(12).argmax())
    return {"candidates": tried, "accuracies": scores.tolist(), "chosen": tried[best]}


def _inner_splits(table: Table, cell: Cell) -> list[InnerSplit]:
    train = cell.split.train
    if len(cell.split.validation):
        return [(train, cell.split.validation)]
    inner = folds(table.y[train], table.groups_of(train), FOLDS, cell.seed)
    classes = len(np.unique(table.y[train]))
    # A fold can take a whole class with it only where groups mix their labels.
    usable = [
        (train[a], train[b]) for a, b in inner if len(np.unique(table.y[train[a]])) == classes
    ]
    if not usable:
        raise InputError("There are too few training rows, or groups, to tune on; drop --tune.")
    return usable


def _accuracies(
    table: Table, ann: ANN, panels: Sequence[tuple[np.ndarray, InnerSplit]], seed: int, device: str
) -> np.ndarray:
    cases = [
        Case.prepare(table.panel(kept, columns), table.y[kept], table.panel(held, columns), seed)
        for columns, (kept, held) in panels
    ]
    predicted = [scores.argmax(axis=2) for scores in ann.class_scores(cases, device)]
    truth = [table.y[held] for _, (_, held) in panels]
    return np.array([np.mean(guess == y) for guess, y in zip(predicted, truth, strict=True)])
