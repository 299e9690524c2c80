"""Reading the outcome that a Python caller gives to a selector's `fit`."""

from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from fsbench.core.errors import InputError
from fsbench.outcomes.registry import CONTINUOUS, SURVIVAL
from fsbench.outcomes.survival import survival_array
from fsbench.outcomes.target import Target


def is_structured(y: Any) -> bool:
    return bool(getattr(getattr(y, "dtype", None), "names", None))


def read_target(y: Any, outcome: str) -> tuple[Target, np.ndarray | None]:
    """Return the target, and its classes as the caller has them, if there are any."""
    if is_structured(y) or outcome == "survival":
        if not is_structured(y) or [y.dtype[i].kind == "b" for i in range(len(y.dtype))] != [1, 0]:
            raise InputError(
                "A survival y is a structured array with two fields: the event as a boolean, and "
                "then the time."
            )
        coded = survival_array(*(y[name] for name in y.dtype.names))
        if not (np.isfinite(coded["time"]) & (coded["time"] >= 0)).all():
            raise InputError("y has negative or missing times; remove those rows.")
        return Target(SURVIVAL, coded), None
    if outcome == "continuous":
        values = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        return Target(CONTINUOUS, column_or_1d(values)), None
    try:
        check_classification_targets(y)
    except ValueError as error:
        raise InputError(f'{error} For regression, give outcome="continuous".') from None
    classes, codes = np.unique(y, return_inverse=True)
    return Target.of_classes(codes), classes


def require_variation(target: Target, classes: np.ndarray | None) -> None:
    if classes is not None and len(classes) < 2:
        raise InputError(f"y has only one class, {classes[0]!r}; at least two are needed.")
    if target.outcome is SURVIVAL and not target.values["event"].any():
        raise InputError("y has no events, so there is nothing to predict.")
    if target.outcome is CONTINUOUS and np.ptp(target.values) == 0:
        raise InputError("y is constant, so there is nothing to predict.")


def read_validation(y: Any, outcome: str, classes: np.ndarray | None) -> np.ndarray:
    """Return the outcome of validation rows, with classes numbered as the training rows' are."""
    target, _ = read_target(y, outcome)
    if classes is None:
        return target.values
    if not np.isin(y, classes).all():
        raise InputError("The validation rows hold a class that y lacks; remove those rows.")
    return np.searchsorted(classes, y)
