"""Plain text that fits a terminal of 80 columns."""

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console
from rich.text import Text

from fsbench.report.document import GAP, Column, Table, one_line, shorten

WIDTH = 80
LONGEST_HEADING = 28
STUB_WIDTH = 46  # shared by the columns that name the rows
BOLD = "*"


def fits(table: Table) -> bool:
    return all(cell_len(line) <= WIDTH for line in _grid(table))


def terminal_lines(table: Table) -> list[str]:
    lines = _wrap(table.title)
    for part in table.split(fits):
        # Only a single column with very long marks can still be too wide.
        lines += ["", *(piece for line in _grid(part) for piece in chop_cells(line, WIDTH))]
    has_bold = any(entry.bold for row in table.rows for entry in row)
    notes = [*([f"({BOLD}) The best of its group."] if has_bold else []), *table.notes]
    return [*lines, "", *_wrap(" ".join(notes))] if notes else lines


def _wrap(text: str) -> list[str]:
    return [line.plain.rstrip() for line in Text(one_line(text)).wrap(Console(), WIDTH)]


def _grid(table: Table) -> list[str]:
    columns = [_aligned(column, STUB_WIDTH // len(table.stubs)) for column in table.all_columns]
    upper, first = [], 0
    for name, count in table.groups:
        name = shorten(name, LONGEST_HEADING)
        room = sum(cell_len(column[0]) + GAP for column in columns[first : first + count]) - GAP
        columns[first] = [" " * (cell_len(name) - room) + text for text in columns[first]]
        ruled = f"{name} {'─' * WIDTH}" if name else ""
        upper.append(set_cell_size(ruled, max(room, cell_len(name))))
        first += count
    rows = [*([upper] if upper else []), *zip(*columns, strict=True)]
    return [(" " * GAP).join(row).rstrip() for row in rows]


def _aligned(column: Column, longest: int) -> list[str]:
    """The heading and the entries at one width, with the marks hanging right of the numbers."""
    tails = [
        BOLD * entry.bold + entry.marks + (entry.aside and f"({entry.aside})")
        for entry in column.entries
    ]
    hang = max(map(cell_len, tails), default=0)
    lines = [shorten(column.heading, LONGEST_HEADING)]
    for entry, tail in zip(column.entries, tails, strict=True):
        room = hang if tail or entry.text[:1].isdigit() else 0  # "not run" takes the whole width
        lines.append(shorten(entry.text, longest) + set_cell_size(tail, room))
    widest = max(map(cell_len, lines))
    if column.is_text:
        return [set_cell_size(line, widest) for line in lines]
    return [" " * (widest - cell_len(line)) + line for line in lines]
