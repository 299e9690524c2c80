"""The training step of a network behind stochastic gates. selector.py states its loss."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from fsbench.engine.layers import (
    MLP,
    Activation,
    activate,
    activation_backward,
    product,
)
from fsbench.engine.loop import Noise
from fsbench.engine.low_rank import LowRankAMSGrad
from fsbench.engine.optimisers import Adam
from fsbench.engine.stack import Stack

START_DEVIATION = 0.01


class GatedNetwork:
    """M networks with gate means mu (M, 1, d), a first layer W (M, d, H) and b, and the `rest`."""

    def __init__(
        self,
        stack: Stack,
        hidden: Sequence[int],
        activation: Activation,
        sigma: float,
        penalty: Tensor,
        learning_rate: float,
        gate_learning_rate: float,
    ) -> None:
        d, self.head = stack.X.shape[2], stack.head
        self.activation, self.sigma, self.penalty = activation, sigma, penalty
        self.mu = stack.normal("mu", START_DEVIATION, 1, d)
        self.W, self.b = stack.glorot("W", d, hidden[0]), stack.zeros(1, hidden[0])
        self.rest = MLP.start(stack, [*hidden, stack.n_outputs], "glorot", activation)
        self.noise = Noise(stack, d, "normal")
        self.mu_grad, self.b_grad = torch.zeros_like(self.mu), torch.zeros_like(self.b)
        self.W_step = LowRankAMSGrad(self.W, torch.empty_like(self.W), learning_rate)
        self.mu_step = Adam([self.mu], [self.mu_grad], gate_learning_rate)
        self.rest_step = Adam(
            [self.b, *self.rest.params],
            [self.b_grad, *self.rest.grads],
            learning_rate,
            amsgrad=True,
        )

    def open_probability(self) -> Tensor:
        return torch.special.ndtr((self.mu + 0.5) / self.sigma)

    def loss(self, logits: Tensor, Y: Tensor) -> Tensor:
        return self.head.loss(logits, Y) + (self.penalty * self.open_probability()).sum(dim=(1, 2))

    def step(self, x: Tensor, Y: Tensor) -> Tensor:
        """Step on a batch x (M, B, d) with targets Y, and return its logits before the step."""
        centre = self.mu + 0.5
        unclipped = centre.add(self.noise.draw(1, x.shape[2]), alpha=self.sigma)
        z = unclipped.clamp(0, 1)
        # Gate whichever of x and W is smaller.
        factors = (x, self.W * z.mT) if x.shape[1] > self.W.shape[2] else (x * z, self.W)
        first = activate(product(*factors).add_(self.b), self.activation)
        logits = self.rest.forward(first)
        delta = self.rest.backward(self.head.grad(logits, Y), to_input=True)
        activation_backward(delta, first, self.activation)
        torch.sum(delta, dim=1, keepdim=True, out=self.b_grad)
        self.W_step.step_along(x, delta, z)
        torch.mul(self.W_step.gate_grad, z == unclipped, out=self.mu_grad)
        bell = centre.square_().mul_(-0.5 / self.sigma**2).exp_()
        self.mu_grad.addcmul_(bell, self.penalty, value=1 / (self.sigma * math.sqrt(2 * math.pi)))
        self.mu_step.step()
        self.rest_step.step()
        return logits
