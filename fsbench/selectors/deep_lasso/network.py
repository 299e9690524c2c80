"""Deep Lasso's network, and the gradient of its loss. selector.py states that loss."""

from collections.abc import Sequence

import torch
from torch import Tensor

from fsbench.engine.layers import MLP, activation_backward, product
from fsbench.engine.optimisers import Adam
from fsbench.engine.stack import Stack

SMOOTHING = 1e-8  # under each root of the penalty, as in the authors' code
NUDGE = 1e-5


class DeepLassoNetwork:
    """M ReLU networks. With δ (M, B, H) the loss's gradient at the first layer's sums and W
    (M, d, H) that layer's weights, the gradient at the inputs is G = δ Wᵀ. All that is needed of G
    follows from δᵀδ (M, H, H), so G is never formed."""

    def __init__(
        self,
        stack: Stack,
        hidden: Sequence[int],
        penalty: Tensor,
        learning_rate: float,
        weight_decay: float,
    ) -> None:
        self.head, self.penalty = stack.head, penalty
        self.mlp = mlp = MLP.start(stack, (stack.X.shape[2], *hidden, stack.n_outputs), "fan_in")
        self.adam = Adam(mlp.params, mlp.grads, learning_rate, weight_decay=weight_decay)

    def step(self, x: Tensor, Y: Tensor) -> Tensor:
        """Step on a batch x (M, B, d) with targets Y, and return the loss before the step."""
        loss = self.fill_gradients(x, Y)
        self.adam.step()
        return loss

    def fill_gradients(self, x: Tensor, Y: Tensor) -> Tensor:
        """Write the penalised loss's gradients into the network's buffers, and return that loss.

        With V the penalty's gradient at G, held fixed, the penalty has the gradient of ⟨V, G⟩,
        which is the rate at which the loss changes as x moves along V. `rates` has that rate for
        each layer's outputs.
        """
        mlp, W = self.mlp, self.mlp.weights[0]
        outputs = mlp.forward(x)
        deltas = self._deltas(outputs, Y)
        pull, squares = self._input_gradient(deltas[0])
        norms = squares.add_(SMOOTHING).sqrt_()
        scales = self.penalty / norms  # V = G · scales
        rates = [product(deltas[0], product(W.mT, W * scales))]
        for weight, values in zip(mlp.weights[1:], mlp.values[1:-1], strict=True):
            rates.append(product(activation_backward(rates[-1], values, "relu"), weight))
        mlp.backward(self._curvature(outputs, Y, rates[-1]).addcmul_(deltas[-1], 1 - self.penalty))
        mlp.weight_grads[0].addcmul_(pull, scales)
        for grad, rate, delta in zip(mlp.weight_grads[1:], rates[:-1], deltas[1:], strict=True):
            grad.add_(product(rate.mT, delta))
        return torch.lerp(self.head.loss(outputs, Y), norms.sum(dim=(1, 2)), self.penalty[:, 0, 0])

    def importances(self, X: Tensor, Y: Tensor) -> Tensor:
        """Return the norm over the rows of the loss's gradient at each input, (M, d)."""
        delta = self._deltas(self.mlp.forward(X), Y)[0]
        # Rows that are learnt by heart have gradients whose squares would underflow.
        size = delta.abs().amax(dim=(1, 2), keepdim=True).clamp_(min=1e-30)
        return (self._input_gradient(delta / size)[1].sqrt_() * size)[:, :, 0]

    def _deltas(self, outputs: Tensor, Y: Tensor) -> list[Tensor]:
        """Return the plain loss's gradient at each layer's sums, first layer first."""
        deltas = [self.head.grad(outputs, Y)]
        for weight, values in zip(self.mlp.weights[:0:-1], self.mlp.values[-2:0:-1], strict=True):
            deltas.insert(0, activation_backward(product(deltas[0], weight.mT), values, "relu"))
        return deltas

    def _input_gradient(self, delta: Tensor) -> tuple[Tensor, Tensor]:
        """Return Gᵀδ (M, d, H), and the squared norm of each column of G, (M, d, 1)."""
        W = self.mlp.weights[0]
        pull = product(W, product(delta.mT, delta))
        return pull, (pull * W).sum(dim=2, keepdim=True).clamp_(min=0)

    def _curvature(self, outputs: Tensor, Y: Tensor, direction: Tensor) -> Tensor:
        """Return the loss's Hessian at the outputs times a direction.

        A central difference in float64 is as exact as float32 can hold, and serves every head.
        """
        centre, nudge = outputs.double(), NUDGE * direction.double()
        change = self.head.grad(centre + nudge, Y) - self.head.grad(centre - nudge, Y)
        return change.div_(2 * NUDGE).to(outputs.dtype)
