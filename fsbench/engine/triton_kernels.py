"""A fused GPU step for wide matrices, switched on by FSBENCH_TRITON=1. Import this module late."""

import triton
import triton.language as tl
from torch import Tensor

from fsbench.engine.optimisers import BETA1, BETA2, Adam

ROWS, COLUMNS = 32, 64


@triton.jit
def _low_rank_amsgrad(
    W_at: tl.tensor,
    mean_at: tl.tensor,
    square_at: tl.tensor,
    peak_at: tl.tensor,
    left_at: tl.tensor,
    right_at: tl.tensor,
    gates_at: tl.tensor,
    gate_grad_at: tl.tensor,
    steps_at: tl.tensor,
    learning_rate_at: tl.tensor,
    d: tl.tensor,
    rank: tl.tensor,
    H: tl.constexpr,
    epsilon: tl.constexpr,
    beta1: tl.constexpr,
    beta2: tl.constexpr,
    RANK: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """One program steps ROWS rows of one model's W; their gradient never reaches memory."""
    model = tl.program_id(1).to(tl.int64)
    j, r = tl.program_id(0) * ROWS + tl.arange(0, ROWS), tl.arange(0, RANK)
    in_left = (j[:, None] < d) & (r[None, :] < rank)
    left = tl.load(left_at + (model * rank + r[None, :]) * d + j[:, None], in_left, 0.0)
    gates = tl.load(gates_at + model * d + j, j < d, 0.0)
    t = tl.load(steps_at)
    step_size = tl.load(learning_rate_at) / (1 - tl.exp(t * tl.log(beta1)))
    correction = 1 / tl.sqrt(1 - tl.exp(t * tl.log(beta2)))
    gate_grad = tl.zeros((ROWS,), tl.float32)
    for start in range(0, H, COLUMNS):
        h = start + tl.arange(0, COLUMNS)
        in_right = (r[:, None] < rank) & (h[None, :] < H)
        G = tl.dot(
            left, tl.load(right_at + (model * rank + r[:, None]) * H + h[None, :], in_right, 0.0)
        )
        at, inside = (model * d + j[:, None]) * H + h[None, :], (j[:, None] < d) & (h[None, :] < H)
        W = tl.load(W_at + at, inside, 0.0)
        gate_grad += tl.sum(W * G, axis=1)
        g = G * gates[:, None]
        mean = beta1 * tl.load(mean_at + at, inside, 0.0) + (1 - beta1) * g
        square = beta2 * tl.load(square_at + at, inside, 0.0) + (1 - beta2) * g * g
        peak = tl.maximum(tl.load(peak_at + at, inside, 0.0), square)
        tl.store(W_at + at, W - step_size * mean / (tl.sqrt(peak) * correction + epsilon), inside)
        tl.store(mean_at + at, mean, inside)
        tl.store(square_at + at, square, inside)
        tl.store(peak_at + at, peak, inside)
    tl.store(gate_grad_at + model * d + j, gate_grad, j < d)


def low_rank_amsgrad(
    adam: Adam, left: Tensor, right: Tensor, gates: Tensor, gate_grad: Tensor
) -> None:
    """See `LowRankAMSGrad.step_along`."""
    (M, d, H), rank = adam.params[0].shape, left.shape[1]
    _low_rank_amsgrad[triton.cdiv(d, ROWS), M](
        *(*adam.params, *adam.means, *adam.squares, *adam.peaks),
        *(left.contiguous(), right.contiguous(), gates, gate_grad, adam.steps, adam.learning_rate),
        *(d, rank, H, adam.epsilon, BETA1, BETA2),
        *(max(triton.next_power_of_2(rank), 16), ROWS, COLUMNS),
    )
