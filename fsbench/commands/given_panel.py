"""Reading a panel that the user already has."""

import csv
import io
from pathlib import Path

import numpy as np

from fsbench.core.errors import InputError, unknown
from fsbench.core.text import csv_cell
from fsbench.data import Dataset


def read_panel(path: Path, data: Dataset) -> np.ndarray:
    """Column numbers, from a file with one name a line, or a CSV with a `feature` column."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(
            f"Cannot read {path} as UTF-8 text ({error}); give one name a line."
        ) from error
    columns: dict[str, list[int]] = {}
    for column, name in enumerate(data.feature_names):
        for spelling in {name, str(csv_cell(name))}:
            columns.setdefault(spelling, []).append(column)
    panel = []
    for name in _names(text, set(columns)):
        if name not in columns:
            raise unknown(f"feature in {path}", name, data.feature_names)
        if len(columns[name]) > 1:
            raise InputError(f"{data.name} has several features named {name!r}; rename them.")
        panel += columns[name]
    if not panel:
        raise InputError(f"{path} is empty; give one feature name a line.")
    return np.array(list(dict.fromkeys(panel)))


def _names(text: str, known: set[str]) -> list[str]:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if known.issuperset(lines):
        return lines
    delimiter = max(",;\t", key=lines[0].count)
    table = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = [[cell.strip() for cell in row] for row in table if any(row)]
    header = [cell.casefold() for cell in rows[0]] if rows else []
    if "feature" in header:
        column = header.index("feature")
        return [row[column] for row in rows[1:] if len(row) > column and row[column]]
    return [cell for row in rows for cell in row if cell]
