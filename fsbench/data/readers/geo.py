"""GEO series matrices."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from fsbench.core.errors import InputError
from fsbench.data.options import ReadOptions
from fsbench.data.raw_table import RawTable
from fsbench.data.readers.cells.grid import Grid, Row, tabulate
from fsbench.data.readers.delimited import split_lines
from fsbench.data.readers.streams import count_lines, open_text

BEGIN, END = "!series_matrix_table_begin", "!series_matrix_table_end"
PLAIN_FIELDS = {"!Sample_title": "title", "!Sample_source_name_ch1": "source_name"}


def read_geo(path: Path, options: ReadOptions) -> RawTable:
    most_rows = count_lines(path)
    with open_text(path) as file:
        # The notes on the series are free text, with quotation marks that need not pair up.
        lines = ("\n" if _is_unused(line) else line for line in file)
        rows = (row for row in split_lines(path, lines, "\t") if any(row[1]))
        fields = [cells for _, cells in _until(BEGIN, rows, path)]
        body = _until(END, rows, path)
        _, header = next(body, (0, ["ID_REF"]))
        if len(header) < 2:
            raise InputError(f"{path.name} has no samples in its table.")
        drop = tuple(name for name in options.drop if name not in header)
        grid = Grid(path.name, body, most_rows, "\t")
        table = tabulate(grid, header, body, replace(options, transpose=True, drop=drop))

    # Samples may list their characteristics in different orders, so each goes by its key.
    by_key: dict[str, dict[str, str]] = {}
    for field, *cells in fields:
        for sample, cell in zip(header[1:], cells, strict=False):
            key, colon, value = cell.partition(":")
            if field in PLAIN_FIELDS or not colon:
                key, value = PLAIN_FIELDS.get(field, field.removeprefix("!Sample_")), cell
            if cell:
                by_key.setdefault(key.strip(), {}).setdefault(sample, value.strip())
    for key, values in by_key.items():
        table.annotations[key] = [values.get(sample, "") for sample in table.sample_ids or ()]
    return table


def _is_unused(line: str) -> bool:
    used = (BEGIN, END, "!Sample_characteristics", *PLAIN_FIELDS)
    return line.startswith("!") and not line.startswith(used)


def _until(marker: str, rows: Iterator[Row], path: Path) -> Iterator[Row]:
    for row in rows:
        if row[1][0].strip() == marker:
            return
        yield row
    raise InputError(
        f"{path.name} ends before its line {marker}; it was cut short, so get it again."
    )
