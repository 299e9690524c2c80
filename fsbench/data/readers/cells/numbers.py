"""From the text of cells to numbers, under one decimal mark for the whole file."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from fsbench.core.errors import InputError

MISSING = {"", "na", "n/a", "n.a.", "<na>", "nan", "?", ".", "-", "--", "–", "—", "null", "none"}
MISSING |= {"missing", "\\n", "#n/a", "#div/0!", "#num!", "#null!", "#value!"}
WORD_VALUES = dict.fromkeys(MISSING, math.nan) | {"true": 1.0, "false": 0.0}
COMMON_GAPS = dict.fromkeys(("", "NA", "N/A", "?", "#N/A", "null"), "nan")

WITH_ONE_MARK = re.compile(r"[+-]?\d*([.,])\d+([eE][+-]?\d+)?")
COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
WHOLE = re.compile(r"[+-]?[1-9]\d{0,2}")
# Grouped digits that can mean only one thing: 1 234, 1'234, 1,234.5 and 1,234,567.
GROUPED = {
    mark: re.compile(
        rf"[+-]?[1-9]\d{{0,2}}(([\s'’]\d{{3}})+([{mark}]\d+)?"
        rf"|([{other}]\d{{3}})+([{mark}]\d+|[{other}]\d{{3}}))"
    )
    for mark, other in (".,", ",.")
}
GROUPING = {".": re.compile(r"[\s'’,]"), ",": re.compile(r"[\s'’.]")}
CELLS_SAMPLED_IN_A_ROW = 200
MANY_CELLS = 5000


def parse_cell(cell: str, mark: str = ".") -> float | None:
    """The number in a cell, NaN if it is missing, or None if it is text."""
    text = cell.strip().replace("−", "-")
    if (value := WORD_VALUES.get(text.casefold())) is not None:
        return value
    if GROUPED[mark].fullmatch(text):
        text = GROUPING[mark].sub("", text)
    if not _is_plain(text, mark):
        return None
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def parse_cells(
    cells: Sequence[str], mark: str = ".", suspects: Iterable[int] = ()
) -> tuple[np.ndarray, dict[int, str]]:
    """The numbers, NaN where there is none, and the cells that hold text, by position.

    `suspects` are positions where text is likely; naming them keeps the rest on the fast path.
    """
    plain, singly = list(cells), list(suspects)
    for position in singly:
        plain[position] = "nan"
    try:
        convert = _convert_many if len(cells) > MANY_CELLS else _convert
        values = convert(plain, mark).reshape(len(cells))  # fails if a cell fell in two
    except ValueError:
        values, singly = np.full(len(cells), np.nan), list(range(len(cells)))
    words = {}
    for position in singly:
        if (value := parse_cell(cells[position], mark)) is None:
            words[position] = cells[position].strip()
        else:
            values[position] = value
    return values, words


def decimal_mark(rows: Iterable[tuple[str, Sequence[str]]], delimiter: str) -> str:
    """The mark that most of these cells use. Each row comes with its place in the file."""
    marked: list[tuple[str, str, int, str]] = []
    with_whole_numbers = set()
    for place, cells in rows:
        for column, cell in enumerate(map(str.strip, cells[:CELLS_SAMPLED_IN_A_ROW])):
            if match := WITH_ONE_MARK.fullmatch(cell):
                marked.append((match[1], place, column, cell))
            elif WHOLE.fullmatch(cell):
                with_whole_numbers.add(column)
            elif GROUPED[","].fullmatch(cell) and not GROUPED["."].fullmatch(cell):
                marked.append((",", place, column, cell))
    if not marked:
        return "."
    mark = Counter(found[0] for found in marked).most_common(1)[0][0]
    marked = [found for found in marked if found[0] == mark]
    # Semicolons separate the cells exactly where the comma is the decimal mark.
    is_usual = (mark == ",") == (delimiter == ";")
    if is_usual or not all(COULD_BE_THOUSANDS.fullmatch(cell) for *_, cell in marked):
        return mark
    for _, place, column, cell in marked:
        if mark == "," or column in with_whole_numbers:
            raise InputError(
                f"{place} holds {cell!r}, which could be {cell.replace(mark, '')} or a fraction; "
                "save the table with commas between cells, decimal points and no thousands "
                "separators."
            )
    return mark


def _convert(cells: list[str], mark: str) -> np.ndarray:
    cells = list(map(COMMON_GAPS.get, cells, cells))
    joined = "\n".join(cells)
    if not _is_plain(joined, mark):
        raise ValueError
    return np.array(cells if mark == "." else joined.replace(",", ".").split("\n"), np.float64)


def _convert_many(cells: list[str], mark: str) -> np.ndarray:
    """Arrow reads the row as one column: as exact as `float` and faster, but slow to start."""
    import pyarrow as pa
    from pyarrow import csv

    column = csv.read_csv(
        pa.py_buffer("\n".join([*cells, ""]).encode()),
        csv.ReadOptions(column_names=["cells"], use_threads=False),
        csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types={"cells": pa.float64()}, null_values=list(COMMON_GAPS), decimal_point=mark
        ),
    )["cells"]
    return np.array(column.to_numpy())


def _is_plain(text: str, mark: str) -> bool:
    """`float` would take the id 309_1 for 3091."""
    return "_" not in text and ("," if mark == "." else ".") not in text
