"""Keeping what only one or two training samples had out of a model, which is handed on."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from fsbench.core.errors import note
from fsbench.core.matrices import Matrix, dense
from fsbench.core.wording import counted, listed
from fsbench.data.assembly.categories import bare_names, coded_columns, coded_levels
from fsbench.data.assembly.covariates import POOLED
from fsbench.data.dataset import Dataset
from fsbench.outcomes.baseline import FEWEST_SUMMARISED
from fsbench.pipeline.preprocessing import BlockSteps, FittedSteps
from fsbench.pipeline.steps.below_limit import BelowLimit
from fsbench.pipeline.steps.undetected import Undetected

LIMIT_STEPS = 2  # in each doubling of a limit's distance from the mean
PROPORTION_STEPS = 20


def coarse_limits(limits: np.ndarray) -> np.ndarray:
    """Return limits, in standard deviations from the mean, at the nearest power of √2.

    Exact limits give away the training extremes. They lie at least 1.5 times as far out as those,
    and move by a factor of at most 1.19, so every training value stays inside.
    """
    with np.errstate(divide="ignore"):
        steps = np.round(LIMIT_STEPS * np.log2(np.abs(limits)))
    return np.sign(limits) * 2 ** (steps / LIMIT_STEPS)


def rounded_up(proportion: float) -> float:
    """Return the next multiple of 5%."""
    return math.ceil(round(PROPORTION_STEPS * proportion, 9)) / PROPORTION_STEPS


def singles_out(X: Matrix) -> np.ndarray:
    """Tell for each column whether only one or two samples have a value, or differ from the rest.

    Its mean and standard deviation would then give those samples' values.
    """
    ordered = np.sort(dense(X), axis=0)
    known = (~np.isnan(ordered)).sum(axis=0)
    middle = ordered[(known - 1).clip(0) // 2, np.arange(ordered.shape[1])]
    differing = known - (ordered == middle).sum(axis=0)
    return (known < FEWEST_SUMMARISED) | ((differing > 0) & (differing < FEWEST_SUMMARISED))


def without_rare_levels(data: Dataset) -> Dataset:
    """Return the data set with no name for a level of a category that few samples have.

    Such a level has no feature, and in a covariate it stays in its pool unnamed.
    """
    rare = {
        c: _rare(Counter(data.annotations[c]), levels) for c, levels in coded_levels(data).items()
    }
    coded = {f"{column}={level}" for column, levels in rare.items() for level in levels}
    is_kept = [name not in coded for name in bare_names(data.feature_names, data.blocks)]
    if any(is_kept) and not all(is_kept):
        data = data.on_columns(np.flatnonzero(is_kept))
    cells = {c: ["" if x in rare[c] else x for x in data.annotations[c]] for c in rare if rare[c]}
    names = list(data.covariate_names)
    for column, pools in coded_columns(names, data.covariate_levels).items():
        counts = Counter(data.covariate_levels[column])
        for number, pool in enumerate(pools, 1):
            levels = [pool] if pool in counts else pool.split(POOLED)
            rare.setdefault(column, set()).update(hidden := _rare(counts, levels))
            named = POOLED.join(level for level in levels if level not in hidden)
            names[names.index(f"{column}={pool}")] = f"{column}={named or f'(rare {number})'}"
    if count := sum(map(len, rare.values())):
        note(
            f"The model does not name {counted(count, 'level')} of "
            f"{listed(filter(rare.get, rare))} with fewer than {FEWEST_SUMMARISED} samples, so "
            "predict withholds a sample that has one."
        )
    return replace(data, annotations={**data.annotations, **cells}, covariate_names=names)


def _rare(counts: Counter[str], levels: list[str]) -> set[str]:
    return {level for level in levels if counts[level] < FEWEST_SUMMARISED}


def with_averaged_lows(steps: FittedSteps, X: Matrix) -> FittedSteps:
    """Return the steps with no low value that is only one or two training samples' own."""
    blocks = zip(steps.blocks, steps.spans(), strict=True)
    return FittedSteps(tuple(_block_with_averaged_lows(b, X, span) for b, span in blocks))


def _block_with_averaged_lows(block: BlockSteps, X: Matrix, span: range) -> BlockSteps:
    steps = list(block.steps)
    filling = [at for at, step in enumerate(steps) if isinstance(step, BelowLimit | Undetected)]
    values = dense(X[:, span.start : span.stop]) if filling else X
    for at, step in enumerate(steps[: max(filling, default=-1) + 1]):
        if isinstance(step, BelowLimit | Undetected):
            detected = np.where(values == step.apply(values), values, np.nan)
            steps[at] = replace(step, lows=tuple(_averaged(np.array(step.lows), detected).tolist()))
        values = steps[at].apply(values)
    return replace(block, steps=tuple(steps))


def _averaged(lows: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Return the mean of the three values nearest to each low, unless it is no one's or several's.

    A column with fewer than three values takes the others' median.
    """
    nearest = np.argsort(np.abs(X - lows), axis=0)[:FEWEST_SUMMARISED]
    means = np.take_along_axis(X, nearest, axis=0).mean(axis=0, dtype=float)
    owners = (lows.astype(X.dtype) == X).sum(axis=0)
    averaged = np.where((owners > 0) & (owners < FEWEST_SUMMARISED), means, lows)
    is_known = ~np.isnan(means)
    return np.where(is_known, averaged, np.median(averaged[is_known]) if is_known.any() else 0.0)
