"""Reading a panel that the user already has."""

from pathlib import Path

import numpy as np

from fsbench.core.errors import InputError, unknown
from fsbench.data.dataset import Dataset
from fsbench.data.readers import reading
from fsbench.data.readers.cells.grid import tidy
from fsbench.data.readers.delimited import find_delimiter, split_lines
from fsbench.data.readers.streams import open_text


def read_panel(path: Path, data: Dataset) -> np.ndarray:
    """Column numbers, from a file with one name a line, or a CSV with a `feature` column."""

    columns: dict[str, list[int]] = {}
    for column, name in enumerate(data.feature_names):
        columns.setdefault(name, []).append(column)
    panel = []
    for name in _names(path, set(columns)):
        if name not in columns:
            raise unknown(f"feature in {path}", name, data.feature_names)
        if len(columns[name]) > 1:
            raise InputError(f"{data.name} has several features named {name!r}; rename them.")
        panel += columns[name]
    if not panel:
        raise InputError(f"{path} is empty; give one feature name a line.")
    return np.array(list(dict.fromkeys(panel)))


def _names(path: Path, known: set[str]) -> list[str]:
    with reading(path), open_text(path) as file:
        lines = [tidy(line) for line in file if line.strip()]
    if known.issuperset(lines):
        return lines
    delimiter = (find_delimiter(lines) or "").strip(" ") or ","  # a name may hold spaces
    rows = [list(map(tidy, row)) for _, row in split_lines(path, lines, delimiter) if any(row)]
    header = [cell.casefold() for cell in rows[0]] if rows else []
    if "feature" in header:
        column = header.index("feature")
        return [row[column] for row in rows[1:] if len(row) > column and row[column]]
    return [cell for row in rows for cell in row if cell]
