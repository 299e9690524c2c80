"""Printing: results go to stdout, and everything else to stderr."""

import json
import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from fsbench.core.text import csv_text, printable


def say(message: str) -> None:
    sys.stderr.write(f"{printable(message)}\n")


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
        sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
    else:
        _print_table(columns, cells)


def show_json(value: Any) -> None:
    """A spelt-out control character is valid JSON for the same text."""
    sys.stdout.write(printable(json.dumps(value, indent=2, ensure_ascii=False)) + "\n")


def _or_none(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _print_table(columns: Sequence[str], cells: Sequence[Sequence[Any]]) -> None:
    from fsbench.report.formats.terminal import grid, rendered

    values = [[row[position] for row in cells] for position in range(len(columns))]
    is_text = [any(isinstance(value, str) for value in column) for column in values]
    table = grid(
        list(map(printable, columns)), [list(map(_spelled, column)) for column in values], is_text
    )
    sys.stdout.write("\n".join(rendered(table)) + "\n")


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
