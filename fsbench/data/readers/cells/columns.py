"""Sorting a sheet's columns into features, ids, text and faults."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fsbench.core.errors import InputError, warn
from fsbench.core.wording import listed, quoted
from fsbench.data.options import ReadOptions
from fsbench.data.raw_table import TEXT, RawTable, column_text, usual_target

# What pandas and readr call a column that had no heading.
UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)*|\.\.\.\d+|__index_level_\d+__")
NUMBER_WITH_EXTRAS = re.compile(
    r"[-+<>≤≥~$€£¥('=\"\s]*\d[\d.,\s]*([eEdD][+-]?\d+)?\s*([-%‰$€£¥*)\"]+|[^\W\d_]{1,6}(/\w+)?)?"
)


@dataclass
class Sheet:
    """Parsed cells, with samples in rows."""

    names: list[str]
    X: np.ndarray  # (n_rows, n_columns); NaN where a cell is missing or text
    words: dict[int, dict[int, str]]  # column -> row -> a cell that is not a number
    written: dict[int, list[str]]  # column -> its cells as written, where that may matter
    place: Callable[[int, int], str]  # (row, column) -> "Line 3 of x.csv"
    sample_ids: list[str] | None = None


def sort_columns(sheet: Sheet, options: ReadOptions) -> RawTable:
    table = RawTable(sheet.X, [], sample_ids=sheet.sample_ids)
    if not (options.outcome_columns or options.labels):
        table.target = usual_target(sheet.names)
    roles = options.role_columns | ({table.target} if table.target else set())
    for name in roles - set(options.drop):
        if sheet.names.count(name) > 1:
            raise InputError(f"More than one column is called {name!r}; rename all but one.")

    features: list[int] = []
    unnamed: list[str] = []
    for column, name in enumerate(sheet.names):
        is_unnamed = bool(UNNAMED.fullmatch(name))
        name = name or f"column {column + 1}"
        if name in roles:
            table.annotations[name] = _cells(sheet, column)
            if (
                (options.labels or options.join)
                and name == options.groups
                and not column
                and not options.transpose
            ):
                table.sample_ids = table.annotations[name]
        elif is_unnamed and column not in sheet.words and np.isnan(sheet.X[:, column]).all():
            continue
        elif table.sample_ids is None and not features and _holds_ids(sheet, column, options):
            table.sample_ids = table.annotations[name] = _cells(sheet, column)
            table.left_out[name] = "sample ids"
        elif column in sheet.words:
            table.annotations[name] = _cells(sheet, column)
            table.left_out[name] = TEXT
            if fault := _stray_text(sheet, column, name):
                table.faults[name] = fault
        elif is_unnamed and _are_row_numbers(sheet.X[:, column], is_leading=not features):
            table.annotations[name] = _cells(sheet, column)
            table.left_out[name] = "row numbers"
        else:
            features.append(column)
            table.names.append(name)
            unnamed += [name] if is_unnamed else []
    if unnamed:
        warn(f"{listed(unnamed)} has no heading and was read as a feature; name it or --drop it.")
    if len(features) < len(sheet.names):
        table.X = sheet.X.take(features, axis=1)
    return table


def _cells(sheet: Sheet, column: int) -> list[str]:
    if column in sheet.written:
        return sheet.written[column]
    words = sheet.words.get(column, {})
    return [words.get(row, text) for row, text in enumerate(column_text(sheet.X[:, column]))]


def _holds_ids(sheet: Sheet, column: int, options: ReadOptions) -> bool:
    """Asked of the columns before the first feature."""
    if options.id or sheet.names[column] in options.keep:
        return False
    if options.labels or options.join:
        return True
    is_text = column in sheet.words and not _stray_text(sheet, column, "")
    if UNNAMED.fullmatch(sheet.names[column]):
        is_text = column in sheet.words or _are_row_numbers(sheet.X[:, column], is_leading=True)
    return is_text and len(set(_cells(sheet, column))) == len(sheet.X)


def _are_row_numbers(values: np.ndarray, *, is_leading: bool) -> bool:
    """Among the features, whole numbers could be counts, unless they go up by one."""
    known = values[~np.isnan(values)]
    return bool((known == known.round()).all() and (is_leading or (np.diff(known) == 1).all()))


def _stray_text(sheet: Sheet, column: int, name: str) -> str | None:
    """The error for a column that looks like measurements but holds text."""
    words = sheet.words[column]
    has_numbers = not np.isnan(sheet.X[:, column]).all()
    if not (has_numbers or all(map(NUMBER_WITH_EXTRAS.fullmatch, words.values()))):
        return None
    row, word = next(iter(words.items()))
    return (
        f"{sheet.place(row, column)} holds {quoted(word)} for {quoted(name)}, which is not a plain "
        "number (no units, thousands separators or mixed decimal marks); correct or empty the "
        f"cell, or pass --drop {quoted(name)} (--id, if these are ids)."
    )
