"""Rankings in which a feature gives way if a better one is nearly the same measurement."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fsbench.core.matrices import dense
from fsbench.numerics.scaling import Scaler
from fsbench.pipeline.preprocessing import FittedSteps
from fsbench.pipeline.rows import Rows
from fsbench.protocols.splitting import Split
from fsbench.store.records import Selection
from fsbench.study.plan.run_spec import Experiment
from fsbench.study.results import Run

NEAR_COPY = 0.95  # the size of a correlation
DEPTH = 4  # replacements come from this many times the largest panel
MOST_ROWS = 2000  # are enough to see such a correlation


class NearCopies:
    """The search for near-copies, on the training rows of each of an experiment's splits."""

    def __init__(self, experiment: Experiment, fixed: int, allowed: int) -> None:
        """The first `fixed` features of a ranking stay, and only its first `allowed` may serve."""
        self.experiment, self.fixed, self.allowed = experiment, fixed, allowed

    def removed_from(self, runs: Sequence[Run]) -> list[Run]:
        """Return the runs with near-copies moved down their rankings."""
        changed: dict[tuple[Run, int], Selection] = {}
        for repeat, split in enumerate(runs[0].splits):
            train, steps = self._training(split)
            for run in runs:
                depth = min(DEPTH * max(rule.size for rule in run.rules), self.allowed)
                for fit in (fits[repeat] for fits in run.selections.values()):
                    if (run, id(fit)) not in changed:
                        changed[run, id(fit)] = self._reordered(fit, depth, train, steps)
        return [
            replace(
                run,
                selections={
                    rule: [changed[run, id(fit)] for fit in fits]
                    for rule, fits in run.selections.items()
                },
            )
            for run in runs
        ]

    def _training(self, split: Split) -> tuple[Rows, FittedSteps]:
        """Return a split's training rows, and the steps that are fitted on them."""
        experiment = self.experiment
        train = Rows.of(experiment.data).take(split.train)
        if len(train.y) == experiment.data.shape[0]:
            return train, experiment.fitted_steps
        return train, experiment.preprocessing.fit(train)

    def _reordered(self, fit: Selection, depth: int, train: Rows, steps: FittedSteps) -> Selection:
        best = fit.order[:depth]
        rows = train.X[:: -(-train.X.shape[0] // MOST_ROWS)]
        prepared = dense(steps.apply(rows, np.sort(best)))[:, np.argsort(np.argsort(best))]
        is_copy = copies_among(prepared, self.fixed)
        order = np.concatenate([best[~is_copy], best[is_copy], fit.order[depth:]])
        return replace(fit, order=order)


def copies_among(X: np.ndarray, fixed: int = 0) -> np.ndarray:
    """Tell for each column after the first `fixed` whether it repeats an earlier one that stays."""
    Z = Scaler.fit(X).transform(X)
    norms = np.linalg.norm(Z, axis=0)
    Z = Z / np.where(norms > 0, norms, 1)
    are_alike = np.abs(Z.T @ Z) >= NEAR_COPY
    is_copy = np.zeros(X.shape[1], bool)
    for column in range(fixed, X.shape[1]):
        is_copy[column] = (are_alike[column, :column] & ~is_copy[:column]).any()
    return is_copy
