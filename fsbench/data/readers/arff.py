"""ARFF files, dense or sparse."""

from dataclasses import replace
from pathlib import Path

import arff

from fsbench.core.errors import InputError
from fsbench.data.options import ReadOptions
from fsbench.data.raw_table import RawTable, cell_text, usual_target
from fsbench.data.readers.cells.grid import Grid, tabulate
from fsbench.data.readers.streams import count_lines, open_text


def read_arff(path: Path, options: ReadOptions) -> RawTable:
    most_rows = count_lines(path)
    try:
        with open_text(path) as file:
            stored = arff.load(file, return_type=arff.DENSE_GEN)
            names = [name for name, _ in stored["attributes"]]
            # By Weka's custom the class is the last attribute.
            last = names[-1] if isinstance(stored["attributes"][-1][1], list) else None
            target = options.target or (
                None if options.labels or options.time else usual_target(names) or last
            )
            rows = enumerate(([cell_text(value) for value in row] for row in stored["data"]), 1)
            grid = Grid(path.name, rows, most_rows)
            table = tabulate(grid, names, rows, replace(options, target=target))
    except arff.ArffException as error:
        raise InputError(
            f"{path.name} is not valid ARFF, or was cut short: {' '.join(str(error).split())[:200]}"
        ) from None
    table.target = target
    return table
