"""The training step of a concrete selector. selector.py states its loss."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import NormalDist

import torch
from torch import Tensor

from fsbench.engine.heads import CROSS_ENTROPY
from fsbench.engine.layers import (
    MLP,
    activation_backward,
    blas_product,
)
from fsbench.engine.loop import Noise
from fsbench.engine.optimisers import rmsprop
from fsbench.engine.stack import Stack

SMALLEST_PROBABILITY = 1e-7


class Weights:
    """A matrix (M, rows, d) that is trained directly. Subclasses make it from a smaller `param`.

    The caller puts the gradient at the matrix in `delta`, and `backward` takes it to `grad`. The
    d-sized buffers are kept, because on a CPU mapping fresh ones costs more than the arithmetic.
    """

    def __init__(self, param: Tensor) -> None:
        self.param = param
        self.delta = self.grad = torch.zeros_like(param)

    def matrix(self) -> Tensor:
        return self.param

    def backward(self) -> None:
        """Here `delta` is `grad` already."""


class PredictedWeights(Weights):
    """V E, for V (M, rows, b) and the features' descriptions E (M, b, d)."""

    def __init__(self, V: Tensor, E: Tensor) -> None:
        super().__init__(V)
        self.E, self.values = E, blas_product(V, E)
        self.delta = torch.zeros_like(self.values)

    def matrix(self) -> Tensor:
        return blas_product(self.param, self.E, out=self.values)

    def backward(self) -> None:
        blas_product(self.delta, self.E.mT, out=self.grad)


class SquashedWeights(PredictedWeights):
    """tanh(V E)."""

    def matrix(self) -> Tensor:
        # On a CPU, 2 sigmoid(2x) − 1 takes a third of the time of tanh.
        return blas_product(2 * self.param, self.E, out=self.values).sigmoid_().mul_(2).sub_(1)

    def backward(self) -> None:
        activation_backward(self.delta, self.values, "tanh")
        super().backward()


class SharedOutWeights(PredictedWeights):
    """The logarithm of softmax(V E) over the rows, with a floor."""

    def __init__(self, V: Tensor, E: Tensor) -> None:
        super().__init__(V, E)
        self.probabilities = torch.zeros_like(self.values)

    def matrix(self) -> Tensor:
        sums = super().matrix()
        torch.softmax(sums, dim=1, out=self.probabilities)
        # The largest probability gives the log-sum-exp without a logarithm of every entry.
        total = sums.amax(dim=1, keepdim=True) - self.probabilities.amax(dim=1, keepdim=True).log_()
        return sums.sub_(total).clamp_(min=math.log(SMALLEST_PROBABILITY))

    def backward(self) -> None:
        delta = self.delta
        torch.ops.aten.threshold_backward.grad_input(
            delta, self.probabilities, SMALLEST_PROBABILITY, grad_input=delta
        )
        delta.addcmul_(self.probabilities, delta.sum(dim=1, keepdim=True), value=-1)
        super().backward()


class DropoutLayers:
    """Layers that are each linear, leaky ReLU, then dropout."""

    def __init__(
        self, stack: Stack, widths: Sequence[int], dropout: float, noise: Noise, name: str
    ) -> None:
        self.layers = [
            MLP.start(stack, pair, "glorot", "leaky", linear_output=False, name=f"{name} {depth}")
            for depth, pair in enumerate(pairwise(widths))
        ]
        self.widths, self.noise, self.gain = list(widths[1:]), noise, 1 / (1 - dropout)
        self.threshold = NormalDist().inv_cdf(dropout) if dropout else -math.inf

    def forward(self, x: Tensor) -> Tensor:
        is_kept = self.noise.draw(x.shape[1], sum(self.widths)) > self.threshold
        self.masks = is_kept.to(x.dtype).mul_(self.gain).split(self.widths, dim=2)
        for layer, mask in zip(self.layers, self.masks, strict=True):
            x = layer.forward(x) * mask
        return x

    def backward(self, delta: Tensor) -> Tensor:
        for layer, mask in zip(self.layers[::-1], self.masks[::-1], strict=True):
            delta = layer.backward(delta.mul_(mask), to_input=True)
        return delta


class ConcreteNetwork:
    """M networks: slots with `logits` (M, K, d), an encoder, a classifier and a decoder.

    `output` is the decoder's last matrix, (M, 4h, d), or (M, 4h + 1, d) with a row of biases.
    """

    def __init__(
        self,
        stack: Stack,
        logits: Weights,
        output: Weights,
        *,
        width: int,
        dropout: float,
        reconstruction: Tensor,
        batch_size: int,
        learning_rate: float,
        slot_learning_rate: float,
    ) -> None:
        K, d, h = logits.param.shape[1], stack.X.shape[2], width
        self.logits, self.output, self.reconstruction = logits, output, reconstruction
        self.has_bias = output.param.shape[1] > 4 * h
        self.gumbel, normal = (
            Noise(stack, K * d, "gumbel"),
            Noise(stack, batch_size * 7 * h, "normal"),
        )
        self.encoder = DropoutLayers(stack, (K, 4 * h, 2 * h, h), dropout, normal, "encoder")
        self.decoder = DropoutLayers(stack, (h, 2 * h, 4 * h), dropout, normal, "decoder")
        self.classifier = MLP.start(stack, (h, stack.n_outputs), "glorot", name="classifier")
        small = [*self.encoder.layers, *self.decoder.layers, self.classifier]
        params = [param for layer in small for param in layer.params]
        grads = [grad for layer in small for grad in layer.grads]
        self.slot_step = rmsprop([logits.param], [logits.grad], slot_learning_rate)
        self.rest_step = rmsprop([output.param, *params], [output.grad, *grads], learning_rate)
        self.P, self.errors = stack.zeros(K, d), stack.zeros(batch_size, d).flatten()

    def step(self, x: Tensor, Y: Tensor, temperature: Tensor) -> Tensor:
        """Step on a batch x (M, B, d) with one-hot Y, and return each model's loss before it."""
        A = self.logits.matrix()
        noisy = torch.add(A, self.gumbel.draw(*A.shape[1:]), out=self.logits.delta)  # as scratch
        P = torch.softmax(noisy.div_(temperature), dim=2, out=self.P)
        slots = blas_product(x, P.mT)
        code = self.encoder.forward(slots)
        scores = self.classifier.forward(code)
        loss, delta = self._reconstruct(code, x)
        delta += self.classifier.backward(CROSS_ENTROPY.grad(scores, Y), to_input=True)
        delta = self.encoder.backward(delta).div_(temperature)
        # The softmax's backward pass needs Σ_j P_kj ∂P_kj, which is Σ_i slots_ik delta_ik.
        centre = (delta * slots).sum(dim=1)[:, :, None]
        blas_product(delta.mT, x, out=self.logits.delta).sub_(centre).mul_(P)
        self.logits.backward()
        self.slot_step.step()
        self.rest_step.step()
        return loss + CROSS_ENTROPY.loss(scores, Y)

    def _reconstruct(self, code: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
        """Return the reconstruction term and its gradient at the code."""
        g, V = self.decoder.forward(code), self.output.matrix()
        units, weight = g.shape[2], self.reconstruction / x[0].numel()
        if self.has_bias:
            g = torch.nn.functional.pad(g, (0, 1), value=1.0)
        error = blas_product(g, V, out=self.errors[: x.numel()].view(x.shape)).sub_(x)
        delta = blas_product(error, V[:, :units].mT).mul_(2 * weight)
        blas_product((g * (2 * weight)).mT, error, out=self.output.delta)
        self.output.backward()
        squares = torch.linalg.vector_norm(error, dim=(1, 2)).square_()
        return squares * weight.flatten(), self.decoder.backward(delta)
