"""Joining a second cohort to a data set, as its test rows."""

from collections import Counter
from dataclasses import replace

import numpy as np

from fsbench.core.errors import InputError, warn
from fsbench.data.dataset import Dataset
from fsbench.data.loading import read_data
from fsbench.protocols.base import OneSplit
from fsbench.protocols.splitting import Shares, Split
from fsbench.study.run_spec import Subject


def with_test_cohort(subject: Subject, path: str, labels: str | None) -> Subject:
    """Features and classes are matched by name. The file is read with the first one's options."""
    assert subject.source
    first, source = subject.data, subject.source
    second = read_data(path, replace(source, groups=None, labels=labels or source.labels))
    ours, theirs = _common_features(first, second)
    if first.covariate_names != second.covariate_names:
        raise InputError(
            f"The covariates of {first.name} are {', '.join(first.covariate_names)}, but those of "
            f"{second.name} are {', '.join(second.covariate_names)}; code them alike, as numbers."
        )
    _warn_of_shared_rows(first.X[:, ours], second.X[:, theirs], second.name)
    n, rows = len(first.y), np.arange(len(first.y) + len(second.y))
    covariates = [data.covariates for data in (first, second) if data.covariates is not None]
    joined = replace(
        first,
        name=f"{first.name} to {second.name}",
        X=np.ascontiguousarray(np.vstack([first.X[:, ours], second.X[:, theirs]])),
        y=np.concatenate([first.y, _class_numbers(first, second)[second.y]]),
        feature_names=[first.feature_names[column] for column in ours],
        sample_ids=None,
        groups=None if first.groups is None else np.concatenate([first.groups, rows[n:]]),
        covariates=np.vstack(covariates) if covariates else None,
        informative=None,
    )
    split = Split(rows[:n], rows[:0], rows[n:])
    return Subject(joined, None, OneSplit(Shares(n / len(rows)), subject.protocol.seed, split))


def _common_features(first: Dataset, second: Dataset) -> tuple[list[int], list[int]]:
    counts = Counter(first.feature_names), Counter(second.feature_names)
    position = {name: column for column, name in enumerate(second.feature_names)}
    ours = [
        j for j, name in enumerate(first.feature_names) if counts[0][name] == counts[1][name] == 1
    ]
    if not ours:
        raise InputError(
            f"{first.name} and {second.name} have no feature name in common (they start with "
            f"{first.feature_names[0]!r} and {second.feature_names[0]!r}); name them alike."
        )
    if lacking := sorted(set(range(len(first.feature_names))) - set(ours)):
        warn(
            f"{len(lacking):,} of {len(first.feature_names):,} features, such as "
            f"{first.feature_names[lacking[0]]!r}, have no single match in {second.name} and are "
            "left out."
        )
    return ours, [position[first.feature_names[column]] for column in ours]


def _class_numbers(first: Dataset, second: Dataset) -> np.ndarray:
    number = {name.casefold(): code for code, name in enumerate(first.class_names)}
    if new := [name for name in second.class_names if name.casefold() not in number]:
        raise InputError(
            f"{second.name} has the class {new[0]!r}, but {first.name} has only "
            f"{', '.join(first.class_names)}; rename it or remove its rows."
        )
    return np.array([number[name.casefold()] for name in second.class_names])


def _warn_of_shared_rows(X: np.ndarray, X_test: np.ndarray, name: str) -> None:
    seen = {row.tobytes() for row in X.astype(np.float32)}
    if count := sum(row.tobytes() in seen for row in X_test.astype(np.float32)):
        warn(f"{count} rows of {name} are also training rows, so its score is optimistic.")
