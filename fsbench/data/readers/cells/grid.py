"""Rows of text cells under a known header, to a table."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from fsbench.core.errors import InputError, warn
from fsbench.core.memory import require_memory
from fsbench.core.wording import counted, quoted
from fsbench.data.options import ReadOptions
from fsbench.data.raw_table import USUAL_TARGETS, RawTable, respelt
from fsbench.data.readers.cells.columns import Sheet, sort_columns
from fsbench.data.readers.cells.numbers import decimal_mark, parse_cell, parse_cells
from fsbench.data.readers.cells.transposing import transposed
from fsbench.data.readers.limits import BYTES_PER_CELL, TOO_LARGE

Row = tuple[int, list[str]]  # the line number, from 1, and the cells
ROWS_PREVIEWED = 30
CELLS_AT_ONCE = 50_000
GUARDED = ("'=", "'+", "'-", "'@")


@dataclass(frozen=True)
class Grid:
    file: str
    rows: Iterator[Row]
    most_rows: int
    delimiter: str = ""  # empty where cells have no delimiter, as in a workbook

    def place(self, line: int) -> str:
        return f"{'Line' if self.delimiter else 'Row'} {line} of {self.file}"


def tabulate(grid: Grid, header: list[str], rows: Iterable[Row], options: ReadOptions) -> RawTable:
    require_memory(BYTES_PER_CELL * grid.most_rows * len(header), f"Reading {grid.file}", TOO_LARGE)
    rows = _checked(grid, header, rows)
    preview = first_rows(rows)
    if not preview:
        raise InputError(f"{grid.file} has a header but no data under it.")
    roles = options.role_columns
    # A margin of empty columns is no part of the table.
    first = next(j for j, name in enumerate(header) if name or any(c[j] for _, c in preview))
    if not options.transpose:
        header = respelt(header, filter(None, [options.id]))
    elif options.id in header:
        first = header.index(options.id)
    skipped = {j for j, name in enumerate(header) if name in roles}
    skipped |= {first} if options.transpose else set()
    samples = [(grid.place(line), _without(cells, skipped)) for line, cells in preview]
    mark = decimal_mark(samples, grid.delimiter)

    def matters(name: str) -> bool:
        return name in roles or name in options.keep or name.casefold() in USUAL_TARGETS

    written: dict[int, list[str]] = {j: [] for j, name in enumerate(header) if matters(name)}
    # Among words, "None" and "-" are words too, so a column that may be text is kept as well.
    written |= {column: [] for column in (first, *_without_numbers(preview, mark))}
    written_rows: dict[int, list[str]] = {}
    X = np.empty((grid.most_rows, len(header)))
    words: dict[int, dict[int, str]] = defaultdict(dict)
    lines: list[int] = []
    width, body, wordy = len(header), chain(preview, rows), set(written)
    while block := list(islice(body, CELLS_AT_ONCE // width + 1)):
        start, flat = len(lines), list(chain.from_iterable(cells for _, cells in block))
        for row, (line, cells) in enumerate(block, start):
            lines.append(line)
            for column, kept in written.items():
                kept.append(tidy(cells[column]))
            if options.transpose and matters(written[first][-1]):
                written_rows[row] = [tidy(cell) for cell in cells]
        suspects = (at for column in wordy for at in range(column, len(flat), width))
        values, found = parse_cells(flat, mark, suspects)
        X[start : len(lines)] = values.reshape(-1, width)
        for at, word in found.items():
            words[at % width][start + at // width] = word
        wordy = {*written, *(at % width for at in found if at >= len(flat) - width)}

    sheet = Sheet(header, X[: len(lines)], dict(words), written, lambda r, _: grid.place(lines[r]))
    if not options.transpose:
        _refuse_a_sample_as_header(grid, sheet, options)
        return sort_columns(sheet, options)
    sheet, left_out = transposed(sheet, first, written_rows, options)
    table = sort_columns(sheet, options)
    table.left_out |= left_out
    if options.id and options.id == header[first]:
        table.annotations[options.id] = sheet.sample_ids or []
    return table


def tidy(cell: str) -> str:
    """A name without stray spaces, or the apostrophe that guards it from a spreadsheet."""
    text = unicodedata.normalize("NFC", cell.strip().strip("\ufeff\u200b"))
    return text[1:] if text.startswith(GUARDED) else text


def first_rows(rows: Iterator[Row]) -> list[Row]:
    """The first rows, and then as many more as a long block of comments needs."""
    preview = list(islice(rows, ROWS_PREVIEWED))
    while preview and preview[-1][1][0].startswith("#") and len(preview) < 100 * ROWS_PREVIEWED:
        if not (more := list(islice(rows, ROWS_PREVIEWED))):
            break
        preview += more
    return preview


def _checked(grid: Grid, header: list[str], rows: Iterable[Row]) -> Iterator[Row]:
    """Rows of the header's width. A short row is never padded: data may have been lost."""
    width = len(header)
    named = max((column + 1 for column, name in enumerate(header) if name), default=width)
    for line, cells in rows:
        if len(cells) < named:
            raise InputError(
                f"{grid.place(line)}, which starts {quoted(cells[0])}, has "
                f"{counted(len(cells), 'field')} where the header has {named}; if the file was "
                "cut short, copy it again, and if the line is a note, delete it."
            )
        if any(map(str.strip, cells[width:])):
            raise InputError(
                f"{grid.place(line)} has {len(cells)} fields where the header has {width}; give "
                f"every column a heading, and put quotes round any cell that holds "
                f"{grid.delimiter!r}."
            )
        if len(cells) != width:
            cells = (cells + [""] * width)[:width]
        if tidy(cells[named - 1]) == header[named - 1] and list(map(tidy, cells)) == header:
            warn(f"{grid.place(line)} repeats the header and was skipped.")
        else:
            yield line, cells


def _without_numbers(preview: list[Row], mark: str) -> list[int]:
    columns = np.flatnonzero(np.isnan(parse_cells(preview[0][1], mark)[0]))
    for _, cells in preview[1:]:
        columns = columns[np.isnan(parse_cells([cells[column] for column in columns], mark)[0])]
    return columns.tolist()


def _without(cells: list[str], skipped: set[int]) -> list[str]:
    blanked = cells.copy()
    for column in skipped:
        blanked[column] = ""
    return blanked


def _refuse_a_sample_as_header(grid: Grid, sheet: Sheet, options: ReadOptions) -> None:
    if options.target not in sheet.names:
        return
    labels = sheet.written[sheet.names.index(options.target)]
    numbers = sum(parse_cell(name) is not None for name in sheet.names)
    if options.target in labels and 2 * numbers > len(sheet.names):
        raise InputError(
            f"The first line of {grid.file} looks like a sample of class {options.target!r}; add "
            "a header line that names the columns."
        )
