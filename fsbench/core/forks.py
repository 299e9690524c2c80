"""Sharing short work among copies of this process, which need neither imports nor data."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_FORKS = 8

most_jobs: ContextVar[int | None] = ContextVar("most_jobs", default=1)  # None: one for each core
_work: Any = None


def in_forks(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Like `map`. Forking is safe on Linux only, and a library's caller has not asked for it."""
    global _work
    done = 0
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    if (count := min(most_jobs.get() or cores, cores, len(items), MOST_FORKS)) > 1:
        _work, context = (function, items), multiprocessing.get_context("fork")
        ignoring = signal.SIGINT, signal.SIG_IGN
        with (
            suppress(OSError, BrokenExecutor),
            ProcessPoolExecutor(count, context, signal.signal, ignoring) as pool,
        ):
            for result in pool.map(_do, range(len(items))):
                done += 1
                yield result
        _work = None
    yield from map(function, items[done:])


def _do(position: int) -> Any:
    function, items = _work
    return function(items[position])
