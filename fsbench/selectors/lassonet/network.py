"""LassoNet's network and its training step."""

from collections.abc import Sequence

import torch
from torch import Tensor

from fsbench.engine.layers import MLP, activation_backward, blas_product
from fsbench.engine.stack import Stack
from fsbench.selectors.lassonet.prox import hierarchical_prox


class SkipNetwork:
    """M networks whose logits are x θ + MLP(x).

    V (M, d, H + C) holds the MLP's first layer W beside θ, so that one product serves both and a
    feature's weights are one row.
    """

    def __init__(self, stack: Stack, hidden: Sequence[int], hierarchy: float) -> None:
        d, self.units, self.hierarchy = stack.X.shape[2], hidden[0], hierarchy
        self.head = stack.head
        self.V = stack.uniform("V", d**-0.5, d, self.units + stack.n_outputs)
        self.b = stack.uniform("b", d**-0.5, 1, self.units)
        self.rest = MLP.start(stack, [*hidden, stack.n_outputs], "fan_in")
        self.V_grad, self.b_grad = torch.zeros_like(self.V), torch.zeros_like(self.b)
        self.params = [self.V, self.b, *self.rest.params]
        self.grads = [self.V_grad, self.b_grad, *self.rest.grads]

    def forward(self, x: Tensor) -> Tensor:
        sums = blas_product(x, self.V)
        self.first = (sums[..., : self.units] + self.b).relu_()
        return self.rest.forward(self.first) + sums[..., self.units :]

    def backward(self, x: Tensor, Y: Tensor) -> Tensor:
        """Fill `grads` with the loss's gradient on a batch, and return its logits."""
        logits = self.forward(x)
        at_logits = self.head.grad(logits, Y)
        delta = activation_backward(
            self.rest.backward(at_logits, to_input=True), self.first, "relu"
        )
        torch.sum(delta, dim=1, keepdim=True, out=self.b_grad)
        blas_product(x.mT, torch.cat([delta, at_logits], dim=2), out=self.V_grad)
        return logits

    def shrink(self, t: Tensor) -> None:
        """Take the proximal step, with one t for each model."""
        hierarchical_prox(self.V, self.units, t.view(-1, 1, 1), self.hierarchy)

    def skip_norms(self) -> Tensor:
        """Return ‖θ_j‖₂, as (M, d)."""
        return torch.linalg.vector_norm(self.V[..., self.units :], dim=2)

    def masses(self) -> Tensor:
        """Return ‖θ_j‖₂ + hierarchy · ‖W_j‖₁, as (M, d).

        A proximal step lowers each by exactly t.
        """
        return self.skip_norms() + self.hierarchy * self.V[..., : self.units].abs().sum(dim=2)
