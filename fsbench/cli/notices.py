"""Showing the library's notes, warnings and progress, on stderr."""

import logging
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from fsbench.cli.output import say
from fsbench.core import progress
from fsbench.core.errors import FsbenchWarning

SECONDS_BETWEEN_LOG_LINES = 30


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's notes, warnings (each once) and progress."""
    seen: set[str] = set()

    def show_warning(message: Warning | str, *args: Any, **kwargs: Any) -> None:
        if str(message) not in seen:
            seen.add(str(message))
            say(f"Warning: {message}")

    handler = _Notes()
    progress.log.addHandler(handler)
    progress.log.setLevel(logging.INFO)
    token = progress.display.set(_bar if sys.stderr.isatty() else _log_lines)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", FsbenchWarning)
            warnings.showwarning = show_warning
            yield
    except SystemExit as end:
        if end.code == 130:
            say("Interrupted. Finished results are stored; the same command goes on from there.")
        raise
    finally:
        progress.display.reset(token)
        progress.log.removeHandler(handler)


@contextmanager
def _bar(description: str, total: float | None) -> Iterator[progress.Advance]:
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.fields[left]}"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task, clock = bar.add_task(description, total=total, left=""), _Clock(total)
        yield lambda amount: bar.update(task, advance=amount, left=clock.advance(amount))


@contextmanager
def _log_lines(description: str, total: float | None) -> Iterator[progress.Advance]:
    """In a log file, a line now and then takes the place of a bar."""
    clock, last_line = _Clock(total), time.monotonic()

    def advance(amount: float) -> None:
        nonlocal last_line
        left = clock.advance(amount)
        if total and time.monotonic() - last_line > SECONDS_BETWEEN_LOG_LINES:
            last_line = time.monotonic()
            say(f"{description}: {clock.done / total:.0%}" + f", {left}" * bool(left))

    yield advance


class _Clock:
    """The time left at the pace since the first result, which also paid for starting up. rich's
    own estimate needs frequent updates."""

    def __init__(self, total: float | None) -> None:
        self.total, self.done, self.start = total, 0.0, time.monotonic()
        self.first: tuple[float, float] | None = None  # when it came, and how much was done then

    def advance(self, amount: float) -> str:
        self.done += amount
        now = time.monotonic()
        # Workers deliver together, so what follows hard on the first result is part of it.
        if not self.first or now - self.start < 1.25 * (self.first[0] - self.start):
            self.first = self.first[0] if self.first else now, self.done
        if not self.total or self.done == self.first[1]:
            return ""
        seconds = (
            (now - self.first[0]) * max(self.total - self.done, 0) / (self.done - self.first[1])
        )
        return f"about {timedelta(seconds=round(seconds))} left"
