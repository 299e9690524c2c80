"""Results go to stdout; notes, warnings and progress go to stderr."""

import json
import logging
import math
import sys
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from fsbench.core import progress
from fsbench.core.errors import FsbenchWarning
from fsbench.core.text import csv_text

SECONDS_BETWEEN_LOG_LINES = 30


def say(message: str) -> None:
    sys.stderr.write(f"{message}\n")


def show(
    rows: Sequence[Mapping[str, Any]], format: str, columns: Sequence[str] | None = None
) -> None:
    """Print rows as a table, CSV or JSON. `columns` picks and orders the keys."""
    columns = list(columns or (rows[0] if rows else ()))
    cells = [[_or_none(row.get(column)) for column in columns] for row in rows]
    if format == "json":
        records = [dict(zip(columns, row, strict=True)) for row in cells]
        sys.stdout.write(json.dumps(records, indent=2, ensure_ascii=False) + "\n")
    elif format == "csv":
        sys.stdout.write(csv_text([columns, *cells]))
    else:
        _print_table(columns, cells)


def _or_none(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _print_table(columns: Sequence[str], cells: Sequence[Sequence[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text  # not markup: a feature may be named [Ca2+]

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, column in enumerate(columns):
        is_text = any(isinstance(row[position], str) for row in cells)
        table.add_column(Text(column), justify="left" if is_text else "right", overflow="fold")
    for row in cells:
        table.add_row(*(Text(_spelled(value)) for value in row))
    Console().print(table)


def _spelled(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.4g}" if isinstance(value, float) else "" if value is None else str(value)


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
            say(f"{description}: {clock.done / total:.0%}, {left}")

    yield advance


class _Clock:
    """The time left at the mean pace so far; rich's own estimate needs frequent updates."""

    def __init__(self, total: float | None) -> None:
        self.total, self.done, self.start = total, 0.0, time.monotonic()

    def advance(self, amount: float) -> str:
        self.done += amount
        if not (self.total and self.done):
            return ""
        seconds = (time.monotonic() - self.start) * max(self.total / self.done - 1, 0)
        return f"about {timedelta(seconds=round(seconds))} left"
