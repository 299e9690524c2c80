"""What was understood of a data set, and what the catalogue offers."""

from typing import Any

import numpy as np

from fsbench.core.wording import counted
from fsbench.data.canonical import row_blocks
from fsbench.data.catalogue.cache import cache_path
from fsbench.data.catalogue.entries import entries
from fsbench.data.dataset import Dataset
from fsbench.data.hazards import hazards

NAMES_SHOWN = 5


def count_missing(data: Dataset) -> int:
    return sum(int(np.count_nonzero(np.isnan(block))) for block in row_blocks(data.X))


def class_counts(data: Dataset) -> dict[str, int]:
    return dict(zip(data.class_names, np.bincount(data.y).tolist(), strict=True))


def summary(data: Dataset) -> str:
    """One line, as in "ALLAML: 72 samples, 7,129 features, 2 classes (47, 25)"."""
    counts = list(class_counts(data).values())
    sizes = ", ".join(map(str, counts)) if len(counts) <= 5 else f"{min(counts)} to {max(counts)}"
    parts = [counted(len(data.X), "sample"), counted(data.X.shape[1], "feature")]
    parts.append(f"{counted(len(counts), 'class')} ({sizes})")
    extras = {
        "group": 0 if data.groups is None else len(np.unique(data.groups)),
        "covariate": len(data.covariate_names),
        "missing value": count_missing(data),
    }
    parts += [counted(count, noun) for noun, count in extras.items() if count]
    return f"{data.name}: {', '.join(parts)}"


def describe(data: Dataset) -> dict[str, Any]:
    """Everything that `fsbench inspect` shows, as JSON can write it."""
    is_varied = np.fmin.reduce(data.X) < np.fmax.reduce(data.X)
    return {
        "data": data.name,
        "samples": len(data.X),
        "features": data.X.shape[1],
        "classes": len(data.class_names),
        "target": data.target_column,
        "class_counts": class_counts(data),
        "missing": count_missing(data),
        "constant_features": int(np.count_nonzero(~is_varied)),
        "groups": None if data.groups is None else len(np.unique(data.groups)),
        "covariates": data.covariate_names,
        "left_out": dict(data.left_out),
        "first_features": data.feature_names[:NAMES_SHOWN],
        "first_samples": (data.sample_ids or [])[:NAMES_SHOWN],
        "split": str(data.shares),
        "digest": data.digest,
        "credit": data.credit,
        "warnings": hazards(data),
    }


def fetch_row(data: Dataset) -> dict[str, Any]:
    """What `fsbench fetch` reports of a set."""
    return {
        "data": data.name,
        "samples": len(data.X),
        "features": data.X.shape[1],
        "classes": len(data.class_names),
        "missing": count_missing(data),
        "credit": data.credit,
    }


def catalogue_rows() -> list[dict[str, Any]]:
    return [
        {
            "data": entry.name,
            **(entry.shape._asdict() if entry.shape else {}),
            "split": str(entry.shares),
            "cached": cache_path(entry.cache_name).exists(),
            "about": entry.about,
            "credit": entry.credit,
        }
        for entry in entries()
    ]
