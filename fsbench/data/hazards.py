"""Warnings about what spoils a study."""

import math
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from fsbench.core.wording import counted, listed
from fsbench.data.dataset import Dataset

# How rarely chance alone may produce a give-away among all the features. A real marker can
# separate a few dozen rows, so that needs far more evidence than a copy of the class does.
CHANCE_OF_A_COPY = 1e-2
CHANCE_OF_A_SEPARATION = 1e-6
CHANCE_OF_AN_ORDER = 1e-4
ID_NAME = re.compile(
    r"(?i:(sample|patient|subject|record|row|case|participant)([ _.]?(id|no|nr|number))?"
    r"|id|index|.+[ _.]id)"
)
TOTAL_NAME = re.compile(r"(?i:(grand )?totals?|sum|mean|average):?")
GAP_CODES = (-99, -999, -9999, -99999)


def hazards(data: Dataset) -> list[str]:
    of_features = (_give_aways, _ids, _totals, _gap_codes, _repeated_names)
    of_samples = (_duplicate_rows, _small_classes, _imbalance)
    return [message for check in (*of_features, *of_samples) for message in check(data)]


def _give_aways(data: Dataset) -> Iterator[str]:
    """Features whose ranges in any two classes are apart, or are one and the same value."""
    X, y = data.X, data.y
    classes = np.unique(y)
    if len(classes) < 2:
        return
    low, high = np.empty((2, len(classes), X.shape[1]), dtype=X.dtype)
    for position, label in enumerate(classes):
        rows = X[y == label]
        low[position], high[position] = np.fmin.reduce(rows), np.fmax.reduce(rows)
    is_copy = (low == high).all(axis=0) & (low != low[0]).any(axis=0)
    is_apart = (np.sort(high, axis=0)[:-1] < np.sort(low, axis=0)[1:]).all(axis=0)

    found = []
    for column in np.flatnonzero(is_copy | is_apart):
        known = ~np.isnan(X[:, column])
        if is_copy[column]:
            sizes, limit = np.unique(X[known, column], return_counts=True)[1], CHANCE_OF_A_COPY
        else:
            sizes, limit = _units_in_each_class(data, known), CHANCE_OF_A_SEPARATION
        if math.log(X.shape[1]) + _log_chance_of_sorted_blocks(sizes.tolist()) < math.log(limit):
            found.append(data.feature_names[column])
    if found:
        yield (
            f"The class is given away by {listed(found)} alone; --drop any feature that was not "
            "measured independently of the class."
        )


def _log_chance_of_sorted_blocks(sizes: list[int]) -> float:
    """That a random order keeps each block together: C! ∏ n[c]! / n!."""
    orders = math.lgamma(len(sizes) + 1) + sum(math.lgamma(size + 1) for size in sizes)
    return orders - math.lgamma(sum(sizes) + 1)


def _units_in_each_class(data: Dataset, rows: np.ndarray) -> np.ndarray:
    """Independent units: groups if there are any, or else rows."""
    y = data.y[rows]
    if data.groups is not None:
        y = np.unique(np.column_stack([y, data.groups[rows]]), axis=0)[:, 0]
    return np.bincount(y, minlength=len(data.class_names))


def _ids(data: Dataset) -> Iterator[str]:
    """Whole numbers that rise or fall down the table, or that stand under an id's name."""
    n, d = data.X.shape
    steps = np.diff(data.X[:20], axis=0)
    starts_in_order = abs(np.sign(steps).sum(axis=0)) == len(steps)
    order_is_telling = math.log(2 * d) - math.lgamma(n + 1) < math.log(CHANCE_OF_AN_ORDER)
    found = []
    for column, name in enumerate(data.feature_names):
        is_named = ID_NAME.fullmatch(name)
        if not (is_named or (order_is_telling and starts_in_order[column])):
            continue
        values = data.X[:, column]
        in_order = abs(np.sign(np.diff(values)).sum()) == n - 1
        if (values == values.round()).all() and (in_order or (is_named and len(set(values)) > 2)):
            found.append(name)
    if found:
        yield (
            f"{listed(found)} looks like an id or a row number but is among the features; name it "
            "with --id, --groups or --drop."
        )


def _totals(data: Dataset) -> Iterator[str]:
    if TOTAL_NAME.fullmatch(name := data.feature_names[-1]):
        yield f"The last feature is called {name!r}; if it sums up the others, --drop it."


def _duplicate_rows(data: Dataset) -> Iterator[str]:
    first_with: dict[int, int] = {}
    pairs = []
    for row, values in enumerate(data.X):
        first = first_with.setdefault(hash(values.tobytes()), row)
        if first != row and (data.groups is None or data.groups[first] != data.groups[row]):
            pairs.append((first, row))
    if pairs:
        original, name = (data.sample_ids[r] if data.sample_ids else r + 1 for r in pairs[0])
        yield (
            f"Found {counted(len(pairs), 'duplicate row')} (sample {name!r} equals {original!r}); "
            "copies on both sides of a split inflate accuracy, so remove them or use --groups."
        )


def _repeated_names(data: Dataset) -> Iterator[str]:
    if names := _repeated(data.feature_names):
        yield (
            f"Some feature names occur more than once ({listed(names)}); each column is kept, and "
            "its index tells it apart."
        )
    if data.groups is None and (ids := _repeated(data.sample_ids or [])):
        yield (
            f"Some sample ids occur more than once ({listed(ids)}); if those rows share a subject, "
            "keep them together with --groups."
        )


def _repeated(names: list[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if name and count > 1]


def _small_classes(data: Dataset) -> Iterator[str]:
    sizes = _units_in_each_class(data, np.ones(len(data.y), dtype=bool))
    if small := [name for name, size in zip(data.class_names, sizes, strict=True) if size < 2]:
        unit = "sample" if data.groups is None else "group"
        yield (
            f"Class {listed(small)} has a single {unit}, too few to split, so it is never tested; "
            "merge it with another class or remove it."
        )


def _imbalance(data: Dataset) -> Iterator[str]:
    if data.is_unbalanced:
        counts = np.bincount(data.y)
        yield (
            f"The classes are unbalanced ({counts.min():,} to {counts.max():,} samples): always "
            f"guessing {listed([data.class_names[counts.argmax()]])} scores "
            f"{counts.max() / counts.sum():.0%}, so go by balanced accuracy."
        )


def _gap_codes(data: Dataset) -> Iterator[str]:
    """A lowest value such as -999 that lies far below all the others."""
    lowest = np.fmin.reduce(data.X, axis=None)
    if lowest in GAP_CODES and not ((lowest < data.X) & (lowest / 2 > data.X)).any():
        yield f"The value {lowest:g} was read as a number; if it means missing, empty those cells."
