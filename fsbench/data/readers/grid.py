"""Rows of text cells, from a text file or a workbook, to a table."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from fsbench.core.errors import InputError, warn
from fsbench.core.memory import require_memory
from fsbench.data.dataset import ReadOptions
from fsbench.data.readers.columns import Sheet, role_names, sort_columns
from fsbench.data.readers.limits import BYTES_PER_CELL, TOO_LARGE
from fsbench.data.readers.numbers import decimal_mark, parse_cell, parse_cells
from fsbench.data.table import TEXT, USUAL_TARGETS, Table
from fsbench.data.wording import counted, quoted

Row = tuple[int, list[str]]  # the line number, from 1, and the cells
ROWS_PREVIEWED = 30
GUARDED = ("'=", "'+", "'-", "'@")


@dataclass(frozen=True)
class Grid:
    file: str
    rows: Iterator[Row]
    most_rows: int
    delimiter: str = ""  # empty where cells have no delimiter, as in a workbook

    def place(self, line: int) -> str:
        return f"{'Line' if self.delimiter else 'Row'} {line} of {self.file}"


def read_grid(grid: Grid, options: ReadOptions) -> Table:
    """Find the header below any titles, and read the rows under it."""
    rows = (row for row in grid.rows if any(map(str.strip, row[1])))
    preview = _preview(rows)
    if not preview:
        raise InputError(f"{grid.file} holds no data: every line is empty.")
    at = _header_position(preview, options)
    if at:
        warn(
            f"{grid.place(preview[at][0])} was taken as the header, and what stands above it "
            f"({quoted(next(filter(str.strip, preview[0][1])))}) as a title."
        )
    header, body = [tidy(cell) for cell in preview[at][1]], preview[at + 1 :]
    if body and _lacks_a_corner(header, [cells for _, cells in body]):
        header.insert(0, "")
    return tabulate(grid, header, chain(body, rows), options)


def tabulate(grid: Grid, header: list[str], rows: Iterable[Row], options: ReadOptions) -> Table:
    require_memory(BYTES_PER_CELL * grid.most_rows * len(header), f"Reading {grid.file}", TOO_LARGE)
    rows = _checked(grid, header, rows)
    preview = _preview(rows)
    if not preview:
        raise InputError(f"{grid.file} has a header but no data under it.")
    roles = role_names(options)
    # A margin of empty columns is no part of the table.
    first = next(j for j, name in enumerate(header) if name or any(c[j] for _, c in preview))
    if not options.transpose:
        header = _respelt(header, {*roles, *options.keep})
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
    found: dict[int, str] = {}
    for row, (line, cells) in enumerate(chain(preview, rows)):
        lines.append(line)
        for column, kept in written.items():
            kept.append(tidy(cells[column]))
        if options.transpose and matters(written[first][-1]):
            written_rows[row] = [tidy(cell) for cell in cells]
        X[row], found = parse_cells(cells, mark, suspects={*found, *written})
        for column, word in found.items():
            words[column][row] = word

    sheet = Sheet(header, X[: len(lines)], dict(words), written, lambda r, _: grid.place(lines[r]))
    if not options.transpose:
        _refuse_a_sample_as_header(grid, sheet, options)
        return sort_columns(sheet, options)
    sheet, left_out = _transposed(sheet, first, written_rows, options)
    table = sort_columns(sheet, options)
    table.left_out |= left_out
    if options.id and options.id == header[first]:
        table.annotations[options.id] = sheet.sample_ids or []
    return table


def tidy(cell: str) -> str:
    """A name without stray spaces, or the apostrophe that guards it from a spreadsheet."""
    text = unicodedata.normalize("NFC", cell.strip().strip("\ufeff\u200b"))
    return text[1:] if text.startswith(GUARDED) else text


def _preview(rows: Iterator[Row]) -> list[Row]:
    """The first rows, and then as many more as a long block of comments needs."""
    preview = list(islice(rows, ROWS_PREVIEWED))
    while preview and preview[-1][1][0].startswith("#") and len(preview) < 100 * ROWS_PREVIEWED:
        if not (more := list(islice(rows, ROWS_PREVIEWED))):
            break
        preview += more
    return preview


def _header_position(preview: list[Row], options: ReadOptions) -> int:
    """The first row that is mostly full, unless one just by it names the target among others."""
    filled = [len(cells) - cells.count("") for _, cells in preview]
    first = next(
        at
        for at, (_, cells) in enumerate(preview)
        if 2 * filled[at] > max(filled) or (len(cells) == 2 == max(filled) and not cells[0])
    )
    if options.target and not options.transpose:
        for at, (_, cells) in enumerate(preview[: first + 3]):
            names = {tidy(cell).casefold() for cell in cells} - {""}
            is_labels = at > first and 3 * len(names) <= 2 * filled[at]
            if len(names) > 1 and not is_labels and options.target.casefold() in names:
                return at
    return first


def _lacks_a_corner(header: list[str], body: list[list[str]]) -> bool:
    """R writes no heading above its row names, so its header is one cell short."""
    return (
        len(body[0]) == len(header) + 1
        and 2 * sum(len(cells) == len(body[0]) for cells in body) > len(body)
        and any(cells[-1].strip() for cells in body)
        and len({cells[0] for cells in body}) == len(body)
    )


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


def _respelt(header: list[str], typed: set[str]) -> list[str]:
    """The header, with a name as the user typed it where only its letter case differs."""
    header, folded = header.copy(), [name.casefold() for name in header]
    for name in typed.difference(header):
        if folded.count(name.casefold()) == 1:
            header[folded.index(name.casefold())] = name
    return header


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


def _transposed(
    sheet: Sheet, first: int, written_rows: dict[int, list[str]], options: ReadOptions
) -> tuple[Sheet, dict[str, str]]:
    """The sheet with its columns as samples, and the columns that are not samples."""
    samples, left_out = [], {}
    is_measured = np.ones(len(sheet.X), dtype=bool)
    is_measured[list(written_rows)] = False
    has_numbers = (~np.isnan(sheet.X)).any(axis=0, where=is_measured[:, None])
    for column, name in enumerate(sheet.names):
        has_words = any(is_measured[row] for row in sheet.words.get(column, ()))
        if column == first or not (name or has_words or has_numbers[column]):
            continue
        if name in options.drop:
            left_out[name] = "dropped"
        elif has_words and not has_numbers[column]:
            left_out[name or f"column {column + 1}"] = TEXT
        else:
            samples.append(column)
    words: dict[int, dict[int, str]] = defaultdict(dict)
    for sample, column in enumerate(samples):
        for row, word in sheet.words.get(column, {}).items():
            words[row][sample] = word
    ids = [sheet.names[column] for column in samples]
    place = sheet.place
    turned = Sheet(
        sheet.written[first],
        sheet.X.take(samples, axis=1).T,
        dict(words),
        {row: [cells[column] for column in samples] for row, cells in written_rows.items()},
        lambda sample, row: f"{place(row, sample)}, under {quoted(ids[sample])},",
        ids,
    )
    return turned, left_out
