"""AMSGrad for a large matrix whose gradient is a product, with the gates' gradient for free."""

import os

import torch
from torch import Tensor

from fsbench.engine.layers import product
from fsbench.engine.optimiser import BETA1, BETA2, Adam

# The Triton kernel forms its gradient tile from all the factors' rows at once.
TRITON_LARGEST_RANK = 128


class LowRankAMSGrad(Adam):
    """Steps W (M, d, H), which acts as s ⊙ W. `scratch`, of W's shape, may be shared."""

    def __init__(self, W: Tensor, scratch: Tensor, learning_rate: float) -> None:
        super().__init__([W], [scratch], learning_rate, amsgrad=True)
        self.ones = W.new_ones(len(W), 1, W.shape[1])
        self.gate_grad = torch.zeros_like(self.ones)
        self.uses_triton = W.is_cuda and os.environ.get("FSBENCH_TRITON") == "1"

    def step_along(self, left: Tensor, right: Tensor, s: Tensor | None = None) -> None:
        """With G = leftᵀ right, step along s ⊙ G and leave the row sums of W ⊙ G in `gate_grad`.

        Shapes: left (M, r, d), right (M, r, H), s and gate_grad (M, 1, d).
        """
        gates = self.ones if s is None else s
        if self.uses_triton and left.shape[1] <= TRITON_LARGEST_RANK:
            from fsbench.engine.triton_kernels import low_rank_amsgrad

            self.steps.add_(1)
            low_rank_amsgrad(self, left, right, gates)
            return
        product(left.mT, right, out=self.grads[0])
        if left.is_cpu:
            self._step_in_one_pass(gates)
        else:
            self._step_with_torch(s)

    def _step_with_torch(self, s: Tensor | None) -> None:
        if s is not None:
            torch.sum(self.params[0] * self.grads[0], dim=2, out=self.gate_grad[:, 0])
            self.grads[0].mul_(s.mT)
        self.step()

    def _step_in_one_pass(self, gates: Tensor) -> None:
        from fsbench.engine.cpu_kernels import gated_amsgrad

        t = float(self.steps.add_(1))
        matrices = (*self.params, *self.grads, *self.means, *self.squares, *self.peaks)
        gated_amsgrad(
            *(matrix.flatten(0, 1).numpy() for matrix in matrices),
            gates.view(-1).numpy(),
            self.gate_grad.view(-1).numpy(),
            float(self.learning_rate) / (1 - BETA1**t),
            (1 - BETA2**t) ** -0.5,
            self.epsilon,
        )
