"""RMSprop with Keras's constants, in one fused pass over each tensor."""

from collections.abc import Sequence

import torch
from torch import Tensor

SMOOTHING, EPSILON = 0.9, 1e-7


class RMSprop:
    """Adam without momentum, at a step count so late that its bias correction is 1."""

    def __init__(
        self, params: Sequence[Tensor], grads: Sequence[Tensor], learning_rate: float
    ) -> None:
        self.params, self.grads, self.learning_rate = list(params), list(grads), learning_rate
        self.means = [torch.zeros_like(param) for param in params]
        self.squares = [torch.zeros_like(param) for param in params]
        self.steps = [torch.tensor(1e4, device=params[0].device)] * len(params)

    def step(self) -> None:
        torch._fused_adamw_(
            self.params,
            self.grads,
            self.means,
            self.squares,
            [],
            self.steps,
            lr=self.learning_rate,
            beta1=0.0,
            beta2=SMOOTHING,
            weight_decay=0.0,
            eps=EPSILON,
            amsgrad=False,
            maximize=False,
        )
