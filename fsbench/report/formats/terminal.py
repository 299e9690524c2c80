"""Plain text that fits a terminal."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from rich import box
from rich import table as drawn
from rich.cells import cell_len
from rich.console import Console, JustifyMethod, RenderableType
from rich.text import Text  # not markup: a feature may be named [Ca2+]

from fsbench.report.document import GAP, Column, Section, Table, one_line, shorten

WIDTH = 80
UNBOUNDED = 1 << 20
LONGEST_HEADING = 28
STUB_WIDTH = 46  # shared by the columns that name the rows
BOLD = "*"
PAD = "\ue000"  # stands for a space until the text is laid out


def fits(table: Table) -> bool:
    return Console(width=UNBOUNDED).measure(_grouped(table)).maximum <= WIDTH


def squeezed(table: Table) -> Table:
    """Return the table with its headings shortened, if that keeps it in one piece."""
    for longest in (LONGEST_HEADING, 12, 9, 7, 6):
        columns = [replace(it, heading=shorten(it.heading, longest)) for it in table.columns]
        are_distinct = len({column.heading for column in columns}) == len(columns)
        if are_distinct and fits(narrow := replace(table, columns=columns)):
            return narrow
    return table


def terminal_lines(table: Table) -> list[str]:
    lines = wrapped(table.title)
    for part in table.split(fits):
        lines += ["", *rendered(_grouped(part), WIDTH)]
    has_bold = any(entry.bold for row in table.rows for entry in row)
    notes = [*([f"({BOLD}) {table.bold_means}."] if has_bold else []), *table.notes]
    return [*lines, "", *wrapped(" ".join(notes))] if notes else lines


def wrapped(text: str, indent: int = 0) -> list[str]:
    return rendered(Text(one_line(text)), WIDTH - indent)


def rendered(shown: RenderableType, columns: int | None = None) -> list[str]:
    """Return the lines at this width, or else at the terminal's."""
    lines = Console(width=columns).render_lines(shown, pad=False)
    return ["".join(segment.text for segment in line).replace(PAD, " ").rstrip() for line in lines]


def table_lines(table: drawn.Table) -> list[str]:
    """Return a table wrapped to the terminal, or unwrapped if that would cut a name or a number."""
    needs = Console(width=UNBOUNDED).measure(table)
    return rendered(table, needs.maximum if needs.minimum > Console().width else None)


def grid(
    headings: Sequence[str], columns: Sequence[Sequence[str]], is_text: Sequence[bool]
) -> drawn.Table:
    table = drawn.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading, column, left in zip(headings, columns, is_text, strict=True):
        justify: JustifyMethod = "left" if left else "right"
        is_unbroken = not any(" " in text for text in (heading, *column))
        table.add_column(Text(heading), justify=justify, overflow="fold", no_wrap=is_unbroken)
    for row in zip(*columns, strict=True):
        table.add_row(*map(Text, row))
    return table


def _grouped(table: Table) -> drawn.Table:
    """Each group is a table of its own, under the group's name."""
    outer, longest = drawn.Table.grid(padding=(0, GAP)), STUB_WIDTH // len(table.stubs)
    outer.show_header, parts = bool(table.groups), []
    for name, members in groupby(table.all_columns, lambda column: column.group):
        group = list(members)
        outer.add_column(Text(shorten(name, LONGEST_HEADING)), overflow="fold")
        headings = [shorten(column.heading, LONGEST_HEADING) for column in group]
        texts = [_with_marks(column, longest) for column in group]
        parts.append(grid(headings, texts, [column.is_text for column in group]))
    outer.add_row(*parts)
    return outer


def _with_marks(column: Column, longest: int) -> list[str]:
    """The marks hang right of the numbers."""
    tails = [
        (BOLD if e.bold else "") + e.marks + (f"({e.aside})" if e.aside else "")
        for e in column.entries
    ]
    hang = max(map(cell_len, tails), default=0)
    return [  # rich would strip plain spaces before it aligns
        shorten(entry.text, longest) + tail + PAD * (hang - cell_len(tail))
        for entry, tail in zip(column.entries, tails, strict=True)
    ]


def section_lines(sections: Sequence[Section]) -> list[str]:
    """Return each section as a heading above a list."""
    lines = []
    for heading, items in sections:
        lines += ["", *wrapped(heading)]
        for item in items:
            lines += [("  " if at else "- ") + line for at, line in enumerate(wrapped(item, 2))]
    return lines[1:]


def report_lines(tables: Sequence[Table], sections: Sequence[Section]) -> list[str]:
    """Return a report in brief: its main tables, and then its verdict."""
    lines = [line for table in tables for line in (*terminal_lines(table), "")]
    return lines + section_lines(sections)
