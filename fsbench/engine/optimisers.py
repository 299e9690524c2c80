"""Adam, with one fused pass over each tensor and no state outside the device."""

from collections.abc import Sequence

import torch
from torch import Tensor

BETA1, BETA2 = 0.9, 0.999


class Adam:
    """Steps contiguous `params` along `grads`, buffers that the caller fills.

    `learning_rate` is a tensor, so a schedule can change it inside a CUDA graph. Weight decay is
    decoupled, as in AdamW. torch.optim calls the same operator, but takes seconds to import its
    compiler and longer than a small model's whole step to check its arguments.
    """

    def __init__(
        self,
        params: Sequence[Tensor],
        grads: Sequence[Tensor],
        learning_rate: float,
        *,
        amsgrad: bool = False,
        epsilon: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        self.params, self.grads = list(params), list(grads)
        self.epsilon, self.weight_decay = epsilon, weight_decay
        self.means = [torch.zeros_like(param) for param in params]
        self.squares = [torch.zeros_like(param) for param in params]
        self.peaks = [torch.zeros_like(param) for param in params] if amsgrad else []
        self.learning_rate = torch.tensor(float(learning_rate), device=params[0].device)
        self.steps = torch.zeros_like(self.learning_rate)

    def step(self) -> None:
        self.steps.add_(1)
        torch._fused_adamw_(
            self.params,
            self.grads,
            self.means,
            self.squares,
            self.peaks,
            [self.steps] * len(self.params),
            lr=self.learning_rate,
            beta1=BETA1,
            beta2=BETA2,
            weight_decay=self.weight_decay,
            eps=self.epsilon,
            amsgrad=bool(self.peaks),
            maximize=False,
        )
