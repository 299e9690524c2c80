"""The three kinds of outcome. The type of an array says which one it holds."""

import numpy as np

from fsbench.outcomes.base import Metric, Outcome
from fsbench.outcomes.classes import Classes
from fsbench.outcomes.continuous import Continuous
from fsbench.outcomes.survival import Survival

CLASSES, CONTINUOUS, SURVIVAL = Classes(), Continuous(), Survival()
OUTCOMES = {outcome.name: outcome for outcome in (CLASSES, CONTINUOUS, SURVIVAL)}
EVERY_OUTCOME = tuple(OUTCOMES)
METRIC_NAMED = {metric.name: metric for outcome in OUTCOMES.values() for metric in outcome.metrics}
POWER = Metric("power", "power", is_percent=True)  # of a planted outcome; no user names it


def metric_named(name: str) -> Metric:
    return POWER if name == POWER.name else METRIC_NAMED[name]


def outcome_of(y: np.ndarray) -> Outcome:
    return SURVIVAL if y.dtype.names else CONTINUOUS if y.dtype.kind == "f" else CLASSES


def count_outputs(y: np.ndarray) -> int:
    return int(y.max()) + 1 if outcome_of(y) is CLASSES else 1
