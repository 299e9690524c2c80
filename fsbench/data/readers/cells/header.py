"""Finding the header of a text file or a workbook, below any titles."""

from itertools import chain

from fsbench.core.errors import InputError, warn
from fsbench.core.wording import quoted
from fsbench.data.options import ReadOptions
from fsbench.data.raw_table import RawTable
from fsbench.data.readers.cells.grid import Grid, Row, first_rows, tabulate, tidy


def read_grid(grid: Grid, options: ReadOptions) -> RawTable:
    """Find the header below any titles, and read the rows under it."""
    rows = (row for row in grid.rows if any(map(str.strip, row[1])))
    preview = first_rows(rows)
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


def _header_position(preview: list[Row], options: ReadOptions) -> int:
    """The first row that is mostly full, unless one just by it names the target among others."""
    filled = [len(cells) - cells.count("") for _, cells in preview]
    first = next(
        at
        for at, (_, cells) in enumerate(preview)
        if 2 * filled[at] > max(filled) or (len(cells) == 2 == max(filled) and not cells[0])
    )
    if (target := next(iter(options.outcome_columns), None)) and not options.transpose:
        for at, (_, cells) in enumerate(preview[: first + 3]):
            names = {tidy(cell).casefold() for cell in cells} - {""}
            is_labels = at > first and 3 * len(names) <= 2 * filled[at]
            if len(names) > 1 and not is_labels and target.casefold() in names:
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
