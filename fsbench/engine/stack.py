"""The data and random starts of a stack, and how many models go into one."""

import gc
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Self, TypeVar

import numpy as np
import torch
from torch import Tensor

from fsbench.core.errors import InputError
from fsbench.core.memory import GB, require_memory
from fsbench.core.seeds import derive_seed
from fsbench.engine.devices import free_bytes, is_exhaustion, training_on
from fsbench.engine.heads import CROSS_ENTROPY, Head, head_for
from fsbench.outcomes.target import Target

Member = TypeVar("Member")
Result = TypeVar("Result")

# A CPU stack that outgrows the cache is slower than its members one by one. The figure is fixed,
# not measured, so that a stack's members are the same on every machine.
CPU_STACK_BYTES = 12e6
GPU_PROPORTION_USED = 0.45  # checking a graph takes a copy of all that its step touches
DRAWING_THREADS = 4
ENTRIES_WORTH_A_THREAD = 2**18  # smaller samples spend their time in Python, and hold its lock
TOO_LARGE = "Use a narrower network (hidden), a smaller batch_size, or fewer rows (max_rows)."


@dataclass(frozen=True)
class Stack:
    """The training rows of M models. X (M, n, d) is read-only; y is as `head` encodes it."""

    X: Tensor
    y: Tensor
    n_outputs: int
    seeds: Sequence[int]
    head: Head = CROSS_ENTROPY

    @classmethod
    def of(
        cls,
        X: Sequence[np.ndarray],
        targets: Sequence[Target],
        seeds: Sequence[int],
        device: torch.device,
    ) -> Self:
        head = head_for(targets[0].outcome)
        encoded = stack_arrays([head.encode(each.values, each.values) for each in targets], device)
        return cls(stack_arrays(X, device), encoded, targets[0].n_outputs, seeds, head)

    @property
    def device(self) -> torch.device:
        return self.X.device

    def targets(self) -> Tensor:
        """Return what the head's loss takes, (M, n, ·); for classes, one-hot labels."""
        return self.head.targets(self.y, self.n_outputs, self.X.dtype)

    def zeros(self, *shape: int) -> Tensor:
        return self.X.new_zeros(len(self.seeds), *shape)

    def column(self, values: Sequence[float]) -> Tensor:
        """Return one value a model, as (M, 1, 1)."""
        return self.X.new_tensor(values).view(-1, 1, 1)

    def draw(self, purpose: str, sample: Callable[[torch.Generator], Tensor]) -> Tensor:
        """Return one sample a model, each from the model's own seed, whatever its neighbours or
        device. While a GPU waits for them, large samples are drawn on several threads."""
        generators = [torch.Generator().manual_seed(derive_seed(s, purpose)) for s in self.seeds]
        first = sample(generators[0])
        drawn = torch.empty(len(generators), *first.shape, dtype=first.dtype, device=self.device)
        with ThreadPoolExecutor(DRAWING_THREADS) as threads:
            uses_threads = drawn.is_cuda and first.numel() >= ENTRIES_WORTH_A_THREAD
            rest = (threads.map if uses_threads else map)(sample, generators[1:])
            for model, values in enumerate(chain([first], rest)):
                drawn[model].copy_(values)
        return drawn

    def uniform(self, purpose: str, bound: float, *shape: int) -> Tensor:
        """Draw values that are uniform in ±bound, as (M, *shape)."""
        return self.draw(purpose, lambda g: torch.empty(shape).uniform_(-bound, bound, generator=g))

    def normal(self, purpose: str, deviation: float, *shape: int) -> Tensor:
        return self.draw(purpose, lambda g: torch.empty(shape).normal_(0, deviation, generator=g))

    def glorot(self, purpose: str, fan_in: int, fan_out: int) -> Tensor:
        return self.uniform(purpose, math.sqrt(6 / (fan_in + fan_out)), fan_in, fan_out)


def stack_arrays(arrays: Sequence[np.ndarray], device: torch.device) -> Tensor:
    """Stack arrays on the device. An array that several models share crosses to it once."""
    distinct = {id(array): array for array in arrays}
    tensors = {
        key: torch.from_numpy(np.require(array, requirements=["C", "W"])).to(device)
        for key, array in distinct.items()
    }
    if len(tensors) == 1:
        return tensors[id(arrays[0])].expand(len(arrays), *arrays[0].shape)
    return torch.stack([tensors[id(array)] for array in arrays])


def in_stacks(
    members: Sequence[Member],
    train: Callable[[Sequence[Member]], list[Result]],
    member_bytes: float,
    device: torch.device,
) -> list[Result]:
    """Train like-shaped members in the largest stacks that suit the device, keeping their order."""
    if device.type == "cuda":
        size = int(GPU_PROPORTION_USED * free_bytes(device) / member_bytes)
    else:
        require_memory(member_bytes, "Training one model", TOO_LARGE)
        size = int(CPU_STACK_BYTES / member_bytes)
    size = min(max(size, 1), len(members))
    results: list[Result] = []
    with training_on(device):
        while len(results) < len(members):
            try:
                results += train(members[len(results) : len(results) + size])
                continue
            except RuntimeError as error:
                if not is_exhaustion(error):
                    raise
                if size == 1:
                    raise InputError(
                        f"One model, of about {member_bytes / GB:.3g} GB, does not fit on "
                        f"{device}. {TOO_LARGE}"
                    ) from None
            # Out here, where the error's traceback no longer holds the failed stack.
            size //= 2
            gc.collect()
            torch.cuda.empty_cache()
    return results
