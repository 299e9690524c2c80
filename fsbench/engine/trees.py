"""The libraries' tree models for each kind of outcome, each with the target that it takes."""

from typing import Any

import numpy as np

from fsbench.core.threads import import_xgboost
from fsbench.outcomes.registry import CLASSES, SURVIVAL, outcome_of


def boosted_trees(y: np.ndarray, **settings: Any) -> tuple[Any, np.ndarray]:
    xgboost, outcome = import_xgboost(), outcome_of(y)
    if outcome is SURVIVAL:  # XGBoost marks a censored time by a minus sign
        ranks = 1 + np.unique(y["time"], return_inverse=True)[1]
        y, settings = np.where(y["event"], ranks, -ranks), {"objective": "survival:cox"} | settings
    kind = xgboost.XGBClassifier if outcome is CLASSES else xgboost.XGBRegressor
    return kind(n_jobs=1, **settings), y


def random_forest(y: np.ndarray, **settings: Any) -> tuple[Any, np.ndarray]:
    """For survival, a regression on the martingale residuals."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    outcome = outcome_of(y)
    if outcome is CLASSES:
        return RandomForestClassifier(n_jobs=1, **settings), y
    target = outcome.residuals(y)[:, 0] if outcome is SURVIVAL else y
    return RandomForestRegressor(n_jobs=1, **{"max_features": "sqrt"} | settings), target
