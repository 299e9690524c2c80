"""Parquet files."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fsbench.data.options import ReadOptions
from fsbench.data.raw_table import RawTable, cell_text
from fsbench.data.readers.cells.columns import Sheet, sort_columns
from fsbench.data.readers.cells.grid import Grid, tabulate
from fsbench.data.readers.cells.numbers import parse_cells
from fsbench.data.readers.limits import require_cells


def read_parquet(path: Path, options: ReadOptions) -> RawTable:
    with pq.ParquetFile(path) as file:
        require_cells(path, file.metadata.num_rows * file.metadata.num_columns)
        stored = file.read(use_threads=False)
    # pandas stores its index last; it belongs first, where row names are expected.
    index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    pairs = sorted(
        zip(stored.column_names, stored.columns, strict=True), key=lambda p: p[0] not in index
    )
    names, columns = [name for name, _ in pairs], [column for _, column in pairs]
    if options.transpose:
        rows = enumerate(map(list, zip(*map(_text, columns), strict=True)), 1)
        return tabulate(Grid(path.name, rows, stored.num_rows), names, rows, options)

    X = np.empty((stored.num_rows, len(names)), order="F")
    sheet = Sheet(names, X, {}, {}, lambda row, _: f"Row {row + 1} of {path.name}")
    roles = options.role_columns
    for j, (name, column) in enumerate(pairs):
        is_numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        if is_numeric and j and name not in roles:
            X[:, j] = column.to_numpy()
            continue
        sheet.written[j] = _text(column)
        X[:, j], words = parse_cells(sheet.written[j])
        if words:
            sheet.words[j] = words
    if names[0] in index and names[0] not in {*roles, *options.keep}:
        names[0] = ""  # read as row names, even if they are numbers
    return sort_columns(sheet, options)


def _text(column: pa.ChunkedArray) -> list[str]:
    return [cell_text(value).strip() for value in column.to_pylist()]
