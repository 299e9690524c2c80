"""The training loop, and what changes from step to step: batches, noise and recorded losses.

On a GPU the body of a loop is captured once and replayed. So it must update tensors in place, must
not read a value back, and must take whatever varies from the tensors of the classes here.
"""

from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from fsbench.core.errors import RunError
from fsbench.engine.stack import Stack

WARM_UP_RUNS = 2
SHUFFLED_ROWS_KEPT = 2**21
NOISE_SLACK = 2**18
NOISE_OFFSETS = 16381


class Loop:
    """Runs a body again and again; on a GPU, as a CUDA graph after the first runs."""

    def __init__(self, body: Callable[[], None], device: torch.device) -> None:
        self.body, self.device = body, device
        self.eager_runs = 0
        self.graph: torch.cuda.CUDAGraph | None = None

    def run(self, times: int) -> None:
        for _ in range(times):
            if self.device.type != "cuda":
                self.body()
            elif self.eager_runs < WARM_UP_RUNS:
                self._warm_up()
            else:
                if self.graph is None:
                    self.graph = torch.cuda.CUDAGraph()
                    with torch.cuda.graph(self.graph):  # records the body without running it
                        self.body()
                self.graph.replay()

    def _warm_up(self) -> None:
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            self.body()
        torch.cuda.current_stream().wait_stream(side)
        self.eager_runs += 1


class Schedule:
    """The entries of a table along its first axis, one for each call, round and round."""

    def __init__(self, table: Tensor) -> None:
        self.table = table
        self.position = torch.zeros(1, dtype=torch.long, device=table.device)
        self.calls = 0

    def next(self) -> Tensor:
        if self.table.is_cpu:
            self.calls += 1
            return self.table[(self.calls - 1) % len(self.table)]
        return self._next_on_device()

    def _next_on_device(self) -> Tensor:
        entry = self.table.index_select(0, self.position)[0]
        self.position.add_(1).remainder_(len(self.table))
        return entry


class Batches:
    """Each model's rows in batches, shuffled anew each epoch. The last batch may be short."""

    def __init__(self, stack: Stack, size: int | None, epochs: int) -> None:
        n = stack.X.shape[1]
        self.size = min(size or n, n)
        self.per_epoch = -(-n // self.size)
        if self.per_epoch > 1:
            kept = max(min(epochs, max(SHUFFLED_ROWS_KEPT // n, 64)), 1)
            orders = stack.draw(
                "batches",
                lambda g: torch.stack([torch.randperm(n, generator=g) for _ in range(kept)]),
            )
            self.orders = Schedule(orders.transpose(0, 1))

    def epoch(self, *tables: Tensor) -> Iterator[tuple[Tensor, ...]]:
        """Batches (M, B, ·) of tables (M, n, ·). A full batch is the table itself, not a copy."""
        if self.per_epoch == 1:
            yield tables
            return
        for rows in self.orders.next().split(self.size, dim=1):
            yield tuple(take_rows(table, rows) for table in tables)


def take_rows(table: Tensor, rows: Tensor) -> Tensor:
    """Each model's own rows (M, B) of a table (M, n, ·)."""
    if len(table) == 1 or table.stride(0) == 0:  # one shared table: a plain copy of rows
        return table[0].index_select(0, rows.flatten()).unflatten(0, rows.shape)
    models = torch.arange(len(table), device=table.device)[:, None]
    if table.is_contiguous():
        flat_rows = (rows + models * table.shape[1]).flatten()
        return table.flatten(0, 1).index_select(0, flat_rows).unflatten(0, rows.shape)
    return table[models, rows]


class Noise:
    """Random numbers, read at a moving offset from a pool that each model draws once.

    Fresh draws would cost more than the step on a CPU, and tie a model to its neighbours on a GPU.
    """

    def __init__(self, stack: Stack, largest: int, kind: Literal["normal", "gumbel"]) -> None:
        size = largest + NOISE_SLACK
        if kind == "normal":
            self.pool = stack.normal("noise", 1.0, size)
        else:
            uniform = stack.draw("noise", lambda g: torch.rand(size, generator=g))
            self.pool = uniform.clamp_(min=1e-7).log_().neg_().log_().neg_()
        offsets = np.random.default_rng(0).permutation(NOISE_SLACK)[:NOISE_OFFSETS]
        self.offsets = Schedule(torch.from_numpy(offsets).to(stack.device))

    def draw(self, rows: int, columns: int) -> Tensor:
        """A read-only (M, rows, columns)."""
        offset, count = self.offsets.next(), rows * columns
        if self.pool.is_cpu:
            window = self.pool.narrow(1, int(offset), count)
        else:
            window = self.pool.index_select(1, offset + torch.arange(count, device=offset.device))
        return window.unflatten(1, (rows, columns))


class Curve:
    """Each model's loss, recorded once an epoch without waiting for the device."""

    def __init__(self, stack: Stack, epochs: int) -> None:
        self.values = stack.zeros(epochs)
        self.epoch = torch.zeros(1, dtype=torch.long, device=stack.device)

    def record(self, loss: Tensor) -> None:
        self.values.index_copy_(1, self.epoch, loss.detach().reshape(-1, 1))
        self.epoch.add_(1)
        if loss.is_cpu:
            require_finite(loss)

    def finish(self) -> np.ndarray:
        """The curves, (M, epochs)."""
        require_finite(self.values)
        return self.values[:, : int(self.epoch)].cpu().numpy()


def require_finite(values: Tensor) -> None:
    if not values.isfinite().all():
        raise RunError(
            "The loss turned non-finite; lower learning_rate, or standardise the features with "
            "scale=standard."
        )
