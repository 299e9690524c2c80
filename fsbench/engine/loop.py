"""The training loop, and what changes from step to step: batches, noise and recorded losses.

On a GPU the body of a loop is captured once and replayed. So it must update tensors in place, must
not read a value back, and must take whatever varies from the tensors of the classes here.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from fsbench.core.errors import RunError
from fsbench.engine.graphs import checked_graph
from fsbench.engine.stack import Stack

WARM_UP_RUNS = 2
RUNS_WORTH_A_GRAPH = 16  # capturing and checking one costs several plain runs
SHUFFLED_ROWS_KEPT = 2**21
NOISE_SLACK = 2**18
NOISE_OFFSETS = 16381


class Loop:
    """Runs a body again and again; on a GPU, as a CUDA graph if it runs often enough."""

    def __init__(self, body: Callable[[], None], device: torch.device) -> None:
        self.body, self.runs = body, 0
        self.stream = torch.cuda.Stream(device) if device.type == "cuda" else None
        self.replay: Callable[[], None] | None = None

    def run(self, times: int, *, to_come: int = 0) -> None:
        """`to_come` is how many more runs later calls will ask for, if that is known."""
        is_long = self.runs + times + to_come >= RUNS_WORTH_A_GRAPH
        for _ in range(times):
            if self.replay:
                self.replay()
            elif self.stream is None:
                self.body()
            elif self.runs < WARM_UP_RUNS:
                self._warm_up(self.stream)
            elif is_long:
                self.replay = checked_graph(self.body, self.stream)
            else:
                self.body()
            self.runs += 1

    def _warm_up(self, stream: torch.cuda.Stream) -> None:
        """Warm up on the stream of the capture, so that cuBLAS has its workspace there
        beforehand."""
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            self.body()
        torch.cuda.current_stream().wait_stream(stream)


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
            self.orders = Schedule(_shuffles(stack, kept).transpose(0, 1))

    def epoch(self, *tables: Tensor) -> Iterator[tuple[Tensor, ...]]:
        """Yield batches (M, B, ·) of tables (M, n, ·).

        A full batch is the table itself, not a copy.
        """
        if self.per_epoch == 1:
            yield tables
            return
        for rows in self.orders.next().split(self.size, dim=1):
            yield tuple(take_rows(table, rows) for table in tables)


def step_batches(stack: Stack, size: int, steps: int) -> Schedule | None:
    """Return the rows (M, size) of each step, from one shuffle after another; None for a full
    batch."""
    n = stack.X.shape[1]
    if size >= n:
        return None
    rows = _shuffles(stack, -(-steps * size // n)).flatten(1)[:, : steps * size]
    return Schedule(rows.unflatten(1, (steps, size)).transpose(0, 1))


def _shuffles(stack: Stack, count: int) -> Tensor:
    """Return `count` orders of each model's rows, (M, count, n)."""
    n = stack.X.shape[1]

    def shuffles(generator: torch.Generator) -> Tensor:
        orders = torch.empty(count, n, dtype=torch.long)
        for order in orders:
            torch.randperm(n, generator=generator, out=order)
        return orders

    return stack.draw("batches", shuffles)


class Epochs:
    """Calls `step` on each batch of the tables, and then `end` on what the last step returned.

    On a GPU one graph holds a full batch's step and another the epoch's last, so the size of a
    graph does not grow with the rows. A step that `reads_back` values runs without graphs.
    """

    def __init__(
        self,
        batches: Batches,
        tables: Sequence[Tensor],
        step: Callable[..., Any],
        end: Callable[[Any], Any] = lambda last: None,
        *,
        reads_back: bool = False,
    ) -> None:
        self.batches, device = batches, tables[0].device
        self.order: Tensor | None = None

        def whole_epoch() -> None:
            for batch in batches.epoch(*tables):
                last = step(*batch)
            end(last)

        if reads_back or device.type == "cpu" or batches.per_epoch == 1:
            self.last = Loop(whole_epoch, torch.device("cpu") if reads_back else device)
            return
        self.order = torch.empty_like(batches.orders.table[0])
        head, tail = self.order.tensor_split([(batches.per_epoch - 1) * batches.size], dim=1)
        full_batches = Schedule(head.unflatten(1, (-1, batches.size)).transpose(0, 1))

        def step_on(rows: Tensor) -> Any:
            return step(*(take_rows(table, rows) for table in tables))

        self.full = Loop(lambda: step_on(full_batches.next()), device)
        self.last = Loop(lambda: end(step_on(tail)), device)

    def run(self, times: int) -> None:
        if self.order is None:
            self.last.run(times)
            return
        steps = self.batches.per_epoch - 1
        for left in reversed(range(times)):
            self.order.copy_(self.batches.orders.next())
            self.full.run(steps, to_come=left * steps)
            self.last.run(1, to_come=left)


def take_rows(table: Tensor, rows: Tensor) -> Tensor:
    """Return each model's own rows (M, B) of a table (M, n, ·)."""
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
        """Return a read-only (M, rows, columns)."""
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
        """Return the curves, (M, epochs)."""
        require_finite(self.values)
        return self.values[:, : int(self.epoch)].cpu().numpy()


class Diverged(RunError):
    """Training reached a loss that is no number."""


def require_finite(values: Tensor) -> None:
    if not values.isfinite().all():
        raise Diverged(
            "The loss turned non-finite; lower learning_rate, or standardise the features with "
            "scale=standard."
        )
