"""What was understood of a data set, and what the catalogue offers."""

from typing import Any

import numpy as np

from fsbench.core.matrices import Matrix, column_ranges, dense, row_blocks
from fsbench.core.matrices import entries as stored_values
from fsbench.core.wording import counted
from fsbench.data.catalogue.cache import cache_path
from fsbench.data.catalogue.entries import entries
from fsbench.data.checks.policy import findings_in
from fsbench.data.checks.value_kinds import value_kind
from fsbench.data.dataset import Dataset
from fsbench.data.undetected import count_undetected, is_undetected

NAMES_SHOWN = 5


def count_missing(data: Dataset) -> int:
    """Count the missing values. A value under the detection limit is none."""
    blocks = row_blocks(stored_values(data.values))
    unknown = sum(int(np.count_nonzero(np.isnan(block))) for block in blocks)
    return unknown - count_undetected(data.values) if unknown else 0


def _with_lowest(X: Matrix) -> np.ndarray:
    """Return the table with low values for the undetected ones, as every step will see it."""
    values = dense(X)
    return np.where(is_undetected(values), np.fmin.reduce(values, axis=0), values)


def _value_kinds(data: Dataset) -> list[str]:
    lines, start = [], 0
    for block, size in (data.blocks or {"": data.shape[1]}).items():
        X = data.values[:, start : start + size] if block else data.values
        if len(spared := np.intersect1d(data.spared_columns - start, np.arange(size))):
            X = X[:, np.delete(np.arange(size), spared)]
        kind = value_kind(_with_lowest(X) if count_undetected(X) else X)
        advice = (
            f"--prepare {','.join(kind.steps)} suits them" if kind.steps else "they need no step"
        )
        line = f"{kind.words}; {advice}"
        lines.append(f"{block}: {line}" if block else line)
        start += size
    return lines


def summary(data: Dataset) -> str:
    """Return one line, as in "GLIOMA: 50 samples, 4,434 features, 4 classes (14, 7, 14, 15)"."""
    parts = [
        counted(data.shape[0], "sample"),
        counted(data.shape[1], "feature"),
        data.target.summary(),
    ]
    extras = {
        "group": 0 if data.groups is None else len(np.unique(data.groups)),
        "covariate": len(data.covariate_names),
        "missing value": count_missing(data),
        "undetected value": count_undetected(data.values),
    }
    parts += [counted(count, noun) for noun, count in extras.items() if count]
    line = f"{data.name}: {', '.join(parts)}"
    return line if _positive(data) is None else f"{line}; the positive class is {_positive(data)!r}"


def _positive(data: Dataset) -> str | None:
    return None if data.target.positive is None else data.class_names[data.target.positive]


def describe(data: Dataset) -> dict[str, Any]:
    """Return everything that `fsbench inspect` shows, as JSON can write it."""
    is_varied = np.less(*column_ranges(data.values))
    findings = findings_in(data)
    return {
        "data": data.name,
        "samples": data.shape[0],
        "features": data.shape[1],
        "classes": len(data.class_names) or None,
        "target": data.target.column,
        "class_counts": data.target.class_counts,
        "missing": count_missing(data),
        "constant_features": int(np.count_nonzero(~is_varied)),
        "groups": None if data.groups is None else len(np.unique(data.groups)),
        "covariates": data.covariate_names,
        "left_out": dict(data.left_out),
        "first_features": data.feature_names[:NAMES_SHOWN],
        "first_samples": (data.sample_ids or [])[:NAMES_SHOWN],
        "split": str(data.proportions),
        "digest": data.digest,
        "credit": data.credit,
        "warnings": [each.message for each in findings if each.is_caution],
        "outcome": data.outcome.name,
        "outcome_summary": "" if data.class_names else data.target.summary(),
        "blocks": dict(data.blocks),
        "values": _value_kinds(data),
        "positive": _positive(data),
        "samples_left_out": dict(data.rows_left_out),
        "undetected": count_undetected(data.values),
        "findings": [each.as_json() for each in findings],
    }


def fetch_row(data: Dataset) -> dict[str, Any]:
    """Return what `fsbench fetch` reports of a set."""
    return {
        "data": data.name,
        "samples": data.shape[0],
        "features": data.shape[1],
        "classes": len(data.class_names) or None,
        "missing": count_missing(data),
        "credit": data.credit,
    }


def catalogue_rows() -> list[dict[str, Any]]:
    return [
        {
            "data": entry.name,
            **(entry.shape._asdict() if entry.shape else {}),
            "split": str(entry.proportions),
            "cached": cache_path(entry.cache_name).exists(),
            "about": entry.about,
            "credit": entry.credit,
            "outcome": "survival"
            if "time" in entry.roles
            else entry.roles.get("outcome", "classes"),
        }
        for entry in entries()
    ]
