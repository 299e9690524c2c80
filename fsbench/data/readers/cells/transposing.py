"""Turning a sheet whose samples are columns."""

from collections import defaultdict

import numpy as np

from fsbench.core.wording import quoted
from fsbench.data.options import ReadOptions
from fsbench.data.raw_table import TEXT
from fsbench.data.readers.cells.columns import Sheet


def transposed(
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
