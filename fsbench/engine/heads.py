"""A network's loss, and its gradient at the outputs (M, B, ·), for each kind of outcome."""

import numpy as np
import torch
from torch import Tensor

from fsbench.outcomes.base import Outcome


class Head:
    def encode(self, y: np.ndarray, training: np.ndarray) -> np.ndarray:
        """Return an outcome as the loss takes it, on the scale of the training rows' own."""
        raise NotImplementedError

    def decode(self, outputs: np.ndarray, training: np.ndarray) -> np.ndarray:
        """Return scores, from outputs in float64."""
        return outputs

    def targets(self, encoded: Tensor, outputs: int, dtype: torch.dtype) -> Tensor:
        return encoded

    def balanced(self, Y: Tensor, batch_size: int) -> Tensor:
        """Return the targets, weighted in place where that makes every class count the same."""
        return Y

    def loss(self, outputs: Tensor, Y: Tensor) -> Tensor:
        """Return each model's mean over the rows, (M,)."""
        raise NotImplementedError

    def grad(self, outputs: Tensor, Y: Tensor) -> Tensor:
        raise NotImplementedError


class CrossEntropy(Head):
    def encode(self, y: np.ndarray, training: np.ndarray) -> np.ndarray:
        return y.astype(np.int64, copy=False)

    def decode(self, outputs: np.ndarray, training: np.ndarray) -> np.ndarray:
        return torch.from_numpy(outputs).softmax(dim=-1).numpy()

    def targets(self, encoded: Tensor, outputs: int, dtype: torch.dtype) -> Tensor:
        return torch.nn.functional.one_hot(encoded, outputs).to(dtype)

    def balanced(self, Y: Tensor, batch_size: int) -> Tensor:
        _, rows, classes = Y.shape
        return Y.mul_(rows / (batch_size * classes * Y.sum(dim=1, keepdim=True)))

    def loss(self, outputs: Tensor, Y: Tensor) -> Tensor:
        return (outputs.log_softmax(dim=2) * Y).sum(dim=(1, 2)).div_(-Y.shape[1])

    def grad(self, outputs: Tensor, Y: Tensor) -> Tensor:
        return outputs.softmax(dim=2).sub_(Y).div_(Y.shape[1])


class SquaredError(Head):
    """Half the squared error of the standardised outcome."""

    def encode(self, y: np.ndarray, training: np.ndarray) -> np.ndarray:
        return ((y - training.mean()) / (training.std() or 1)).astype(np.float32)[:, None]

    def decode(self, outputs: np.ndarray, training: np.ndarray) -> np.ndarray:
        return outputs * (training.std() or 1) + training.mean()

    def loss(self, outputs: Tensor, Y: Tensor) -> Tensor:
        return (outputs - Y).square_().mean(dim=(1, 2)).div_(2)

    def grad(self, outputs: Tensor, Y: Tensor) -> Tensor:
        return (outputs - Y).div_(Y.shape[1])


class Cox(Head):
    """The negative partial log-likelihood within the batch, with Breslow's rule for ties.

    Y holds the rank of each row's time, and its event.
    """

    def encode(self, y: np.ndarray, training: np.ndarray) -> np.ndarray:
        ranks = np.unique(y["time"], return_inverse=True)[1]
        return np.column_stack([ranks, y["event"]]).astype(np.float32)

    def loss(self, outputs: Tensor, Y: Tensor) -> Tensor:
        _, _, event, risk, log_at_risk = self._by_time(outputs, Y)
        return (event * (log_at_risk - risk)).mean(dim=1).to(outputs.dtype)

    def grad(self, outputs: Tensor, Y: Tensor) -> Tensor:
        order, time, event, risk, log_at_risk = self._by_time(outputs, Y)
        last_tied = torch.searchsorted(time, time, right=True) - 1
        log_hazard = (event.log() - log_at_risk).logcumsumexp(dim=1).gather(1, last_tied)
        ordered = ((risk + log_hazard).exp() - event).to(outputs.dtype) / Y.shape[1]
        return torch.empty_like(ordered).scatter_(1, order, ordered)[:, :, None]

    def _by_time(self, outputs: Tensor, Y: Tensor) -> tuple[Tensor, ...]:
        """Sums stay in logarithms, since a network that fits its rows spreads their risks over
        hundreds of units."""
        time, order = Y[:, :, 0].contiguous().sort(dim=1, stable=True)
        risk = outputs[:, :, 0].gather(1, order).double()
        later = risk.flip(1).logcumsumexp(dim=1).flip(1)
        log_at_risk = later.gather(1, torch.searchsorted(time, time))
        return order, time, Y[:, :, 1].gather(1, order), risk, log_at_risk


CROSS_ENTROPY = CrossEntropy()
HEADS = {"classes": CROSS_ENTROPY, "continuous": SquaredError(), "survival": Cox()}


def head_for(outcome: Outcome) -> Head:
    return HEADS[outcome.name]
