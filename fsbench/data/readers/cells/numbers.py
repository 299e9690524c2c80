"""From the text of cells to numbers, under one decimal mark for the whole file."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from fsbench.core.errors import InputError
from fsbench.data.assembly.levels import NOT_RECORDED

MISSING = {"", "na", "n/a", "n.a.", "<na>", "nan", "?", ".", "-", "--", "–", "—", "null", "none"}
MISSING |= {"missing", "\\n", "#n/a", "#div/0!", "#num!", "#null!", "#value!", "filtered"}
MISSING |= NOT_RECORDED
WORD_VALUES = dict.fromkeys(MISSING, math.nan) | {"true": 1.0, "false": 0.0}
COMMON_GAPS = ["", "NA", "N/A", "?", "#N/A", "null", "Filtered"]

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
MANY_CELLS = 500


def parse_cell(cell: str, mark: str = ".") -> float | None:
    """The number in a cell, NaN if it is missing, or None if it is text."""
    text = cell.strip().replace("−", "-")
    if (value := WORD_VALUES.get(text.casefold())) is not None:
        return value
    if GROUPED[mark].fullmatch(text):
        text = GROUPING[mark].sub("", text)
    if "_" in text or ("," if mark == "." else ".") in text:  # `float` takes 309_1 for 3091
        return None
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def parse_cells(
    cells: Sequence[str], mark: str = ".", suspects: Iterable[int] = (), gaps: Sequence[str] = ()
) -> tuple[np.ndarray, dict[int, str]]:
    """The numbers, NaN where there is none, and the cells that hold text, by position.

    `suspects` are positions where text is likely; naming them keeps the rest on the fast path.
    `gaps` are more words for a missing value.
    """
    plain, singly = list(cells), list(suspects)
    for position in singly:
        plain[position] = "nan"
    values, words = _parse_many(plain, mark)
    words |= _parse_singly(cells, singly, mark, values)
    folded = {gap.casefold() for gap in gaps}
    return values, {at: word for at, word in sorted(words.items()) if word.casefold() not in folded}


def are_numbers(cells: Sequence[str]) -> bool:
    """Whether most of the filled cells are, under either decimal mark. Some are sampled."""
    filled = [cell for cell in cells[:: len(cells) // CELLS_SAMPLED_IN_A_ROW + 1] if cell.strip()]
    return 2 * sum(parse_cell(cell.replace(",", ".")) is not None for cell in filled) > len(filled)


def _parse_singly(
    cells: Sequence[str], positions: Iterable[int], mark: str, values: np.ndarray
) -> dict[int, str]:
    words = {}
    for position in positions:
        if (value := parse_cell(cells[position], mark)) is None:
            words[position] = cells[position].strip()
        else:
            values[position] = value
    return words


def _parse_many(cells: list[str], mark: str) -> tuple[np.ndarray, dict[int, str]]:
    """Arrow reads them as one column, as exactly as `float`. Halving finds what it refuses."""
    if len(cells) < MANY_CELLS:
        values = np.full(len(cells), np.nan)
        return values, _parse_singly(cells, range(len(cells)), mark, values)
    from pyarrow import csv, py_buffer

    with suppress(ValueError):
        column = csv.read_csv(
            py_buffer("\n".join([*cells, ""]).encode()),
            csv.ReadOptions(column_names=["cells"], use_threads=False),
            csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types={"cells": "float64"}, null_values=COMMON_GAPS, decimal_point=mark
            ),
        )["cells"]
        return np.array(column.to_numpy()).reshape(len(cells)), {}  # fails if a cell fell in two
    half = len(cells) // 2
    (first, words), (second, more) = (_parse_many(p, mark) for p in (cells[:half], cells[half:]))
    return np.concatenate([first, second]), words | {half + at: w for at, w in more.items()}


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
