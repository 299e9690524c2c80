"""Printing: results go to stdout, and everything else to stderr."""

import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from fsbench.core.errors import RunError
from fsbench.core.text import csv_text, printable


def say(message: str) -> None:
    sys.stderr.write(f"{printable(message)}\n")


def show_lines(lines: Iterable[str]) -> None:
    _write("".join(f"{printable(line)}\n" for line in lines))


def answer_first(answer: Callable[[], object], write: Callable[[], object]) -> None:
    """Print the answer and then write the report, even if stdout is a closed pipe or is full."""
    try:
        answer()
    except (BrokenPipeError, RunError):
        write()
        raise
    write()


def _write(text: str) -> None:
    """Write to stdout at once, so that a fault shows here and not as Python exits."""
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        with suppress(OSError):  # what is left in the buffer would fail again at every flush
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # as after `| head`, which needs no message
            raise
        raise RunError(
            f"Cannot write to standard output: {error.strerror or error}. Free some space or send "
            "it elsewhere, then run the same command again."
        ) from error


def show(
    rows: Sequence[Mapping[str, Any]], format: str, columns: Sequence[str] | None = None
) -> None:
    """Print rows as a table, CSV or JSON. `columns` picks and orders the keys."""
    columns = list(columns or (rows[0] if rows else ()))
    cells = [[_or_none(row.get(column)) for column in columns] for row in rows]
    if format == "json":
        records = [dict(zip(columns, row, strict=True)) for row in cells]
        show_json(records)
    elif format == "csv":
        text = csv_text([columns, *cells])
        _write(printable(text) if sys.stdout.isatty() else text)
    else:
        _print_table(columns, cells)


def show_json(value: Any) -> None:
    """A spelt-out control character is valid JSON for the same text."""
    _write(printable(json.dumps(value, indent=2, ensure_ascii=False)) + "\n")


def _or_none(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _print_table(columns: Sequence[str], cells: Sequence[Sequence[Any]]) -> None:
    from fsbench.report.formats.terminal import grid, table_lines

    values = [[row[position] for row in cells] for position in range(len(columns))]
    is_text = [any(isinstance(value, str) for value in column) for column in values]
    table = grid(
        list(map(printable, columns)), [list(map(_spelled, column)) for column in values], is_text
    )
    show_lines(table_lines(table))


def _spelled(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (
        f"{value:.4g}"
        if isinstance(value, float)
        else ""
        if value is None
        else printable(str(value))
    )
