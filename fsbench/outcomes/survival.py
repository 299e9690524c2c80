"""Time to an event, as scikit-survival holds it. A score is a risk: larger is worse."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from fsbench.core.ranking import ranks
from fsbench.core.wording import counted
from fsbench.outcomes.base import (
    SMALLEST_SLOPE,
    Calibration,
    Effect,
    HeldOut,
    Outcome,
    Shrinkage,
    Wording,
)
from fsbench.outcomes.baseline import require_horizon, usual_horizon
from fsbench.outcomes.concordance import concordance
from fsbench.outcomes.label_words import may_mark_censoring
from fsbench.outcomes.metrics import Metric
from fsbench.outcomes.regression import WIDEST_LOG_HAZARDS, Likelihood, cox, regress
from fsbench.outcomes.strata import by_unit, quantile_codes

if TYPE_CHECKING:
    from fsbench.outcomes.target import Target

DTYPE = np.dtype([("event", "?"), ("time", "<f8")])
EFFECT_PENALTY, COVARIATE_PENALTY = 0.01, 0.1  # they keep a hazard ratio finite
LARGEST_SLOPE = 3.0  # of a calibration


def survival_array(event: np.ndarray, time: np.ndarray) -> np.ndarray:
    y = np.empty(len(time), DTYPE)
    y["event"], y["time"] = event, time
    return y


def kaplan_meier(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct times, and the proportion that survives each."""
    times, moment = np.unique(y["time"], return_inverse=True)
    at_risk = np.bincount(moment)[::-1].cumsum()[::-1]
    return times, np.cumprod(1 - np.bincount(moment, y["event"]) / at_risk)


def cox_derivatives(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the gradient and the Hessian's diagonal of Cox's loss, with Breslow's rule for ties.

    A label is the time's place among the distinct times, from 1, and is negative if censored.
    """
    moment, event = np.abs(labels).astype(np.int64) - 1, labels > 0
    risk = np.exp((scores.astype(np.float64) - scores.max()).clip(-300))
    at_risk = np.bincount(moment, risk)[::-1].cumsum()[::-1]
    events = np.bincount(moment, event)
    expected = risk * (events / at_risk).cumsum()[moment]
    curvature = expected - risk**2 * (events / at_risk**2).cumsum()[moment]
    return expected - event, curvature.clip(0)


@lru_cache(1)
def _moments(rows: bytes, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's place among the distinct times, and the events at each.

    A solver asks hundreds of times for the same rows, and hashing is quicker than sorting.
    """
    y = np.frombuffer(rows, dtype)
    moment = np.unique(y["time"], return_inverse=True)[1]
    return moment, np.bincount(moment, y["event"])


class Survival(Outcome):
    name, dtype = "survival", DTYPE
    metrics = (Metric("c_index", "C index"),)

    words = Wording(
        regression="Cox regression",
        task="ranks samples by risk",
        effect="the log hazard ratio for one unit",
        reading="The score is the log of the hazard against an average sample's; larger is worse.",
        planted="times with an event in half of the samples",
        linear_predictor="log hazards",
        ratio="hazard ratio",
    )
    shrinkage = Shrinkage(factor=3.0, power=1.0, elimination=300.0)
    has_common_scale = False  # a risk only ranks the rows of its own model

    def trials(self, metric: str, y: np.ndarray) -> float:
        """Return three trials for each event, since it is ranked against many rows."""
        return float(3 * y["event"].mean())

    def information(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the rows times the events, with which the comparable pairs grow."""
        return weights.sum(axis=1) * (weights @ y["event"])

    def residuals(self, y: np.ndarray) -> np.ndarray:
        """Return martingale residuals: the event, less the cumulative hazard."""
        return -self.loss(y, np.zeros((len(y), 1)))[1]

    def loss(self, y: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return Cox's partial likelihood, with Breslow's rule for ties.

        It serves to rank features and samples. It shrinks a hazard ratio where many times tie, so
        every reported ratio, slope and risk comes from `regression.cox`, which has Efron's rule.
        """
        moment, events = _moments(y.tobytes(), y.dtype)
        shifted = (eta[:, 0].astype(np.float64) - eta.max()).clip(-WIDEST_LOG_HAZARDS)
        risk = np.exp(shifted)
        at_risk = np.bincount(moment, risk)[::-1].cumsum()[::-1]
        hazard = (events / at_risk).cumsum()
        losses = y["event"] * (np.log(at_risk[moment]) - shifted)
        return losses, (risk * hazard[moment] - y["event"])[:, None]

    def library_target(self, y: np.ndarray) -> np.ndarray:
        return self.residuals(y)[:, 0]

    def boosting_task(self, y: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        """Return our own Cox objective: XGBoost's breaks ties by row order, and learns that."""
        places = 1 + np.unique(y["time"], return_inverse=True)[1]
        settings = {"objective": cox_derivatives, "base_score": 0}
        return np.where(y["event"], places, -places), settings

    def boosting_scores(self, model: Any, X: np.ndarray, outputs: int) -> np.ndarray:
        """Return log hazard ratios, since the ratio itself can overflow."""
        return model.predict(X, output_margin=True)

    def calibration(self, y: np.ndarray, held_out: HeldOut, *, is_balanced: bool) -> Calibration:
        """Return Cox's slope, which may exceed 1, since the penalty for ranking is heavy."""
        (slope,), _ = regress(cox, y[held_out.rows], held_out.scores, strata=held_out.sites)
        return Calibration(
            float(np.clip(np.nan_to_num(slope, nan=1), SMALLEST_SLOPE, LARGEST_SLOPE))
        )

    def likelihood(self, target: "Target") -> tuple[Likelihood, np.ndarray]:
        return cox, target.values

    def horizon(self, target: "Target", wanted: float | None) -> float:
        if wanted is None:
            return usual_horizon(target.values, target.column)
        require_horizon(wanted, target.values["time"].max())
        return wanted

    def strata(self, y: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
        proportions, units = by_unit(y["event"], groups)
        return quantile_codes(proportions > 0, 2)[units]

    def noise(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw Gumbel's noise, which in the log of a time makes hazards proportional."""
        return rng.gumbel(size=count)

    def from_hidden(
        self, hidden: np.ndarray, like: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Return times whose censoring is independent, and leaves as many events as `like` has."""
        time, end = np.exp(-hidden), rng.exponential(size=len(like))
        event = ranks(time / end) < like["event"].sum()
        return survival_array(event, np.where(event, time, end * (time / end)[event].max()))

    def pattern(self, places: np.ndarray) -> tuple[np.ndarray, list[str]]:
        return survival_array(places < 0.5, places), []

    def effect(self, target: "Target", z: np.ndarray, others: np.ndarray, unit: float) -> Effect:
        penalties = np.r_[EFFECT_PENALTY, np.full(others.shape[1], COVARIATE_PENALTY)]
        fit = regress(cox, target.values, np.column_stack([z, others]), penalties=penalties)
        return Effect(float(fit.weights[0] / unit))

    def direction(self, target: "Target", effect: Effect) -> str:
        return "raises the risk" if effect.size > 0 else "lowers the risk"

    def summary(self, target: "Target") -> str:
        events, longest = int(target.values["event"].sum()), target.values["time"].max()
        return f"{counted(events, 'event')} in times up to {longest:.4g}"

    def subsets(self, target: "Target") -> dict[str, np.ndarray]:
        return {"censored": ~target.values["event"], "event": target.values["event"]}

    def measurements(self, target: "Target") -> dict[str, np.ndarray]:
        return {target.column: target.values["time"]}

    def kinds(self, target: "Target") -> dict[str, int]:
        return {"events": int(target.values["event"].sum())}

    def columns(self, target: "Target") -> dict[str, np.ndarray]:
        """Return the time and the event as 1, under no heading that could say the opposite."""
        time, event = target.values["time"], target.values["event"].astype(int)
        time_heading = "time" if "," in target.column else target.column
        event_heading = "" if may_mark_censoring(target.event_column) else target.event_column
        return {time_heading: time, event_heading or "event": event}

    def observed(self, target: "Target") -> dict[str, list[Any]]:
        time, event = target.values["time"], target.values["event"].astype(int)
        return {"time": time.tolist(), "event": event.tolist()}

    def _c_index(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return concordance(y, scores[:, :, 0], weights)
