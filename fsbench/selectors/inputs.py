"""Checking the outcome that a Python caller gives."""

from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from fsbench.core.errors import InputError
from fsbench.outcomes.survival import survival_array


def is_structured(y: Any) -> bool:
    return bool(getattr(getattr(y, "dtype", None), "names", None))


def coded_outcome(y: Any, outcome: str) -> tuple[np.ndarray, np.ndarray | None]:
    """`y` as fsbench holds it, and its classes if it has any."""
    if is_structured(y) or outcome == "survival":
        if not is_structured(y) or [y.dtype[i].kind == "b" for i in range(len(y.dtype))] != [1, 0]:
            raise InputError(
                "A survival y is a structured array with two fields: the event as a boolean, and "
                "then the time."
            )
        coded = survival_array(*(y[name] for name in y.dtype.names))
        if not (np.isfinite(coded["time"]) & (coded["time"] >= 0)).all():
            raise InputError("y has negative or missing times; remove those rows.")
        return coded, None
    if outcome == "continuous":
        return column_or_1d(check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")), None
    try:
        check_classification_targets(y)
    except ValueError as error:
        raise InputError(f'{error} For a measurement, give outcome="continuous".') from None
    classes, codes = np.unique(y, return_inverse=True)
    return codes, classes


def require_variation(y: np.ndarray, classes: np.ndarray | None) -> None:
    if classes is not None and len(classes) < 2:
        raise InputError(f"y has only one class, {classes[0]!r}; at least two are needed.")
    if is_structured(y) and not y["event"].any():
        raise InputError("y has no events, so there is nothing to predict.")
    if y.dtype.kind == "f" and np.ptp(y) == 0:
        raise InputError("y is constant, so there is nothing to predict.")
