"""Refusing work that cannot fit in memory, before it starts."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from fsbench.core.errors import InputError

GB = 1e9


def available_memory() -> int:
    """Bytes that fsbench may use: free memory, within a container's limit and FSBENCH_MEMORY_GB."""
    limits = [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):  # absent, or "max", outside a limited container
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if stated := os.environ.get("FSBENCH_MEMORY_GB"):
        try:
            limits.append(int(float(stated) * GB))
        except (ValueError, OverflowError):
            raise InputError(f"FSBENCH_MEMORY_GB is {stated!r}; give a number, like 16.") from None
    return min(limits)


def require_memory(needed: float, task: str, advice: str) -> None:
    """Raise unless `needed` bytes are free. `task` opens the message, as in "Reading x.csv"."""
    free = available_memory()
    if needed > free:
        raise InputError(
            f"{task} needs about {needed / GB:.3g} GB of memory, and {free / GB:.3g} GB is "
            f"available. {advice}"
        )
