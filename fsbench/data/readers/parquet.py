"""Parquet files, and folders of their parts."""

from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fsbench.core.files import protect
from fsbench.data.raw_table import RawTable
from fsbench.data.readers.cells.frames import read_frame
from fsbench.data.readers.formats import parquet_parts
from fsbench.data.readers.limits import require_cells
from fsbench.data.readers.request import Request


def read_parquet(path: Path, options: Request) -> RawTable:
    stored = _folder(path) if path.is_dir() else _file(path)
    # pandas stores its index last; it belongs first, where row names are expected.
    index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    pairs = sorted(
        zip(stored.column_names, stored.columns, strict=True), key=lambda p: p[0] not in index
    )
    names = [name for name, _ in pairs]
    if names[0] in index and names[0] not in {*options.named_columns, *options.listed}:
        names[0] = ""  # read as row names, even if they are numbers
    factors = [name for name, column in pairs if pa.types.is_dictionary(column.type)]
    columns = (_values(column) for _, column in pairs)
    return read_frame(path.name, names, columns, stored.num_rows, None, factors, options)


def _file(path: Path) -> pa.Table:
    with pq.ParquetFile(path) as file:
        require_cells(path, 2 * file.metadata.num_rows * file.metadata.num_columns)
        return file.read(use_threads=False)


def _folder(path: Path) -> pa.Table:
    """A folder named as in site=A gives its parts a column."""
    parts = parquet_parts(path)
    protect(*parts)
    require_cells(path, 2 * sum(m.num_rows * m.num_columns for m in map(pq.read_metadata, parts)))
    tables = []
    for part in parts:
        table = _file(part)
        for key, is_named, value in (n.partition("=") for n in part.relative_to(path).parts[:-1]):
            if is_named and key not in table.column_names:
                text = "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
                table = table.append_column(key, pa.repeat(text, len(table)))
        tables.append(table)
    return pa.concat_tables(tables, promote_options="permissive")


def _values(column: pa.ChunkedArray) -> np.ndarray:
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column.to_numpy()
    return np.fromiter(column.to_pylist(), object, len(column))
