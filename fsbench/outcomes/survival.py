"""Time to an event, as scikit-survival holds it. A score is a risk: larger is worse."""

import numpy as np

from fsbench.outcomes.base import Metric, Outcome, by_unit, quantile_codes

DTYPE = np.dtype([("event", "?"), ("time", "<f8")])
PAIRS_AT_ONCE = 1 << 22


def survival_array(event: np.ndarray, time: np.ndarray) -> np.ndarray:
    y = np.empty(len(time), DTYPE)
    y["event"], y["time"] = event, time
    return y


def kaplan_meier(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct times, and the share that survives each."""
    times, moment = np.unique(y["time"], return_inverse=True)
    at_risk = np.bincount(moment)[::-1].cumsum()[::-1]
    return times, np.cumprod(1 - np.bincount(moment, y["event"]) / at_risk)


class Survival(Outcome):
    name = "survival"
    metrics = (Metric("c_index", "C index"),)

    def trials(self, metric: str, y: np.ndarray) -> float:
        """An event is ranked against many rows, which is worth about three coin tosses."""
        return float(3 * y["event"].mean())

    def residuals(self, y: np.ndarray) -> np.ndarray:
        """Martingale residuals: the event, less the cumulative hazard."""
        return -self.loss(y, np.zeros((len(y), 1)))[1]

    def loss(self, y: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Cox's partial likelihood, with Breslow's rule for ties."""
        moment = np.unique(y["time"], return_inverse=True)[1]
        shifted = (sums[:, 0].astype(np.float64) - sums.max()).clip(-600)
        risk = np.exp(shifted)
        at_risk = np.bincount(moment, risk)[::-1].cumsum()[::-1]
        hazard = (np.bincount(moment, y["event"]) / at_risk).cumsum()
        losses = y["event"] * (np.log(at_risk[moment]) - shifted)
        return losses, (risk * hazard[moment] - y["event"])[:, None]

    def strata(self, y: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
        shares, units = by_unit(y["event"], groups)
        return quantile_codes(shares > 0, 2)[units]

    def _c_index(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Harrell's: of the pairs in which one row surely failed first, those ranked rightly."""
        time, event = y["time"], y["event"]
        wins, pairs = np.zeros((len(weights), len(scores))), np.zeros((len(weights), 1))
        events, step = np.flatnonzero(event), max(PAIRS_AT_ONCE // len(y), 1)
        for first in np.split(events, range(step, len(events), step)):
            failed = time[first, None]
            outlives = ((time > failed) | ((time == failed) & ~event)).astype(np.float64)
            pairs[:, 0] += (weights[:, first] @ outlives * weights).sum(axis=1)
            for model, risk in enumerate(scores[:, :, 0]):
                credit = outlives * (1 + np.sign(risk[first, None] - risk)) / 2
                wins[:, model] += (weights[:, first] @ credit * weights).sum(axis=1)
        return wins / pairs
