"""SGD with momentum."""

import torch
from torch import Tensor

MOMENTUM = 0.9


class Momentum:
    """Steps `params` along `grads`, as torch.optim.SGD does, in one fused pass over each."""

    def __init__(self, params: list[Tensor], grads: list[Tensor], learning_rate: float) -> None:
        self.params, self.grads, self.learning_rate = params, grads, learning_rate
        self.velocities = [torch.zeros_like(param) for param in params]

    def step(self) -> None:
        torch._fused_sgd_(
            self.params,
            self.grads,
            self.velocities,
            weight_decay=0.0,
            momentum=MOMENTUM,
            lr=self.learning_rate,
            dampening=0.0,
            nesterov=False,
            maximize=False,
            is_first_step=False,
        )
