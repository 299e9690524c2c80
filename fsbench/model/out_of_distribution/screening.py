"""The check of each new sample against the distribution of a model's training samples."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fsbench.core.errors import InputError
from fsbench.core.matrices import Matrix, dense, entries, with_entries
from fsbench.core.wording import listed
from fsbench.data.checks.totals import TOTAL_NAME
from fsbench.data.undetected import is_undetected
from fsbench.model.file import FeatureSummary, Input, StoredBlock
from fsbench.model.new_samples import MOST_PROFILE_MISSING, NewSamples
from fsbench.model.out_of_distribution.reference import FEWEST_CONTROLS, missing_proportion
from fsbench.model.out_of_distribution.statistics import departures, is_assay, only_zeros
from fsbench.pipeline.preprocessing import BlockSteps
from fsbench.pipeline.steps.registry import restored_step

MOST_PANEL_MISSING = 0.5


class Fault(NamedTuple):
    """A reason why the model cannot judge some of the samples."""

    rows: np.ndarray  # true where it holds
    reason: str


def prepared_rows(steps: BlockSteps, X: Matrix, columns: np.ndarray) -> np.ndarray:
    """Return these columns preprocessed, with NaN for each row that a step refuses."""
    try:
        return dense(steps.apply(X, columns))
    except InputError:
        if (count := X.shape[0]) == 1:
            return np.full((1, len(columns)), np.nan)
        halves = (X[: count // 2], X[count // 2 :])
        return np.vstack([prepared_rows(steps, half, columns) for half in halves])


def prepared_panel(samples: NewSamples) -> np.ndarray:
    """Return the panel in the order of its training columns, preprocessed."""
    file, parts = samples.file, []
    for at, block in enumerate(file.blocks):
        if columns := sorted(feature.column for feature in file.features if feature.block == at):
            parts.append(prepared_columns(samples, at, columns, block.steps))
    return np.hstack(parts)


def faults(samples: NewSamples, panel: np.ndarray) -> Iterator[Fault]:
    """Yield the reasons to withhold samples, with the most telling first."""
    file = samples.file
    if not samples.is_by_position and (
        names := [f.name for f in file.features if f.namesake[1] > 1]
    ):
        reason = f"several columns are named {listed(names)}, and only their order tells them apart"
        yield Fault(np.ones(len(panel), bool), reason)
    for unseen in samples.alignment.unseen_levels:
        yield Fault(unseen.rows, str(unseen))
    raw = dense(samples.on(sorted(feature.column for feature in file.features)))
    is_low = (np.isnan(panel) & is_undetected(raw)).any(axis=1)
    yield Fault(
        is_low, "a value is under the detection limit, as none was in training; give the limit"
    )
    is_refused = (np.isnan(panel) & ~np.isnan(raw)).any(axis=1)
    yield Fault(is_refused, "the model's preprocessing cannot take its values; are they logged?")
    if file.most_missing is None:
        return
    if ids := samples.alignment.table.sample_ids:
        is_total = np.array([bool(TOTAL_NAME.fullmatch(name)) for name in ids])
        yield Fault(is_total, "its name says that it sums up other rows")
    missing = np.isnan(panel).mean(axis=1)
    is_bare = (missing == 1) | (missing > max(MOST_PANEL_MISSING, file.most_missing))
    yield Fault(is_bare, "most of the panel is missing")
    for at, block in enumerate(file.blocks):
        for rows, reason in _block_faults(samples, at, block):
            yield Fault(rows, f"in {block.name}, {reason}" if block.name else reason)


def _block_faults(samples: NewSamples, at: int, block: StoredBlock) -> Iterator[Fault]:
    if not (reference := block.reference):
        return
    if block.profile:
        X = samples.on(range(samples.file.start(at), samples.file.start(at + 1)))
        missing = missing_proportion(X, [weight for _, weight in block.profile])
        is_partial = missing > reference.most_missing + MOST_PROFILE_MISSING
        yield Fault(is_partial, "too much of the profile that it is scaled by is missing")
        has_zeros_only = with_entries(X, entries(X) != 0).sum(axis=1) == 0
        yield Fault(has_zeros_only, "all its values are zero")

    panel = prepared_columns(samples, at, reference.panel.columns, block.steps)
    if not is_assay(block):
        yield from _zero_faults(samples, reference.panel)
        features = [each for each in samples.file.panel if each.block == at]
        far, known = beyond_limits(features, panel).sum(axis=1), (~np.isnan(panel)).sum(axis=1)
        is_far = (far > 1) & (2 * far > known)
        yield Fault(is_far, "most of its values are out of range; check their units")
        return

    # A true case may be extreme in the whole panel, so control features judge where it has them.
    by_panel = np.ones(len(panel), bool)
    if summary := reference.controls:
        prepared = prepared_columns(samples, at, summary.columns, reference.control_steps)
        known = (~np.isnan(prepared)).sum(axis=1)
        by_panel = known < max(FEWEST_CONTROLS, len(summary.columns) / 2)
        for rows, reason in _summary_faults(samples, summary, prepared):
            yield Fault(rows & ~by_panel, reason)
    for rows, reason in _summary_faults(samples, reference.panel, panel):
        yield Fault(rows & by_panel, reason)


def _zero_faults(samples: NewSamples, summary: FeatureSummary) -> Iterator[Fault]:
    if not summary.may_be_zero:
        yield Fault(only_zeros(dense(samples.on(summary.columns))), "all its values are zero")


def _summary_faults(
    samples: NewSamples, summary: FeatureSummary, prepared: np.ndarray
) -> Iterator[Fault]:
    yield from _zero_faults(samples, summary)
    size, offset = departures(summary, prepared)
    advice = "than in training; check their units, and how they were logged"
    yield Fault(size < 0, f"its values are on a smaller scale {advice}")
    yield Fault(size > 0, f"its values are on a larger scale {advice}")
    yield Fault(offset < 0, f"its values lie far lower {advice}")
    yield Fault(offset > 0, f"its values lie far higher {advice}")


def prepared_columns(
    samples: NewSamples, at: int, columns: list[int], states: list[dict]
) -> np.ndarray:
    """Preprocess some columns of a block, by their own steps unless it needs its whole profile."""
    block, start = samples.file.blocks[at], samples.file.start(at)
    if block.profile:
        X, steps = samples.on(range(start, start + block.size)), block.fitted_steps()
        return prepared_rows(BlockSteps(block.size, steps), X, np.array(columns) - start)
    own = BlockSteps(len(columns), tuple(map(restored_step, states)))
    return prepared_rows(own, samples.on(columns), np.arange(len(columns)))


def beyond_limits(inputs: Sequence[Input], X: np.ndarray) -> np.ndarray:
    """Tell for each value whether it lies outside its input's limits."""
    lowest, highest = np.transpose([(each.lowest, each.highest) for each in inputs])
    return (lowest > X) | (highest < X)


def remarks(inputs: Sequence[Input], X: np.ndarray) -> list[list[str]]:
    """Return, for each sample, what was filled in or held to a limit."""
    names = np.array([each.name for each in inputs], dtype=object)
    found: list[list[str]] = [[] for _ in X]
    for words, is_so in (("missing", np.isnan(X)), ("out of range", beyond_limits(inputs, X))):
        for row in np.flatnonzero(is_so.any(axis=1)):
            found[row].append(f"{words}: {listed(names[is_so[row]])}")
    return found
