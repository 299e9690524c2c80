"""Writing a data set, or some of its features, in a format that `load` reads back."""

import csv
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fsbench.core.errors import InputError
from fsbench.core.files import protecting
from fsbench.core.outputs import check_output, write_output
from fsbench.core.progress import track
from fsbench.core.text import csv_cell
from fsbench.data.dataset import Dataset
from fsbench.data.undetected import WRITTEN, is_undetected
from fsbench.outcomes.labels import typed_names

EXCEL_ROWS, EXCEL_COLUMNS = 1_048_576, 16_384
Column = tuple[str, np.ndarray]


def check_export(path: Path) -> None:
    """Refuse, before any work is done, a path that `export_table` would refuse."""
    check_output(path)
    if path.suffix.casefold() not in WRITERS:
        raise InputError(f"Cannot export to {path.name}; end the name in {', '.join(WRITERS)}.")


def export_table(data: Dataset, columns: np.ndarray | None, path: Path) -> None:
    """Write ids, these features (all, for None), covariates, groups, sites and outcome."""
    with protecting(data.files):
        check_export(path)
    if columns is not None:
        names = [data.feature_names[column] for column in columns]
        data = replace(data, values=data.values[:, columns], feature_names=names)
    write_output(path, lambda partial: WRITERS[path.suffix.casefold()](data, partial))


def _columns(data: Dataset) -> list[Column]:
    taken = {*data.feature_names, *data.covariate_names}

    def heading(name: str) -> str:
        while name in taken:
            name += "_"
        taken.add(name)
        return name

    outcome = [(heading(name), values) for name, values in _outcome(data)]
    columns = []
    if data.sample_ids:
        columns.append((heading(data.options.id or "sample"), np.array(data.sample_ids)))
    columns += zip(data.feature_names, data.X.T, strict=True)
    if data.covariates is not None:
        columns += zip(data.covariate_names, data.covariates.T, strict=True)
    if data.groups is not None:
        columns.append((heading(data.options.groups or "groups"), _groups(data, data.groups)))
    for role, names in _sites(data).items():
        columns.append((heading(getattr(data.options, role)), names))
    return columns + outcome


def _outcome(data: Dataset) -> list[Column]:
    return list(data.outcome.columns(data.target).items())


def _groups(data: Dataset, codes: np.ndarray) -> np.ndarray:
    return typed_names(data.group_names)[codes] if data.group_names else codes


def _sites(data: Dataset) -> dict[str, np.ndarray]:
    """Return each sample's cohort and batch, where the data set has them."""
    columns = {"cohort": data.options.cohort, "batch": data.options.batch}
    return {role: np.array(data.annotations[name]) for role, name in columns.items() if name}


def _rows(data: Dataset) -> Iterator[Iterable[Any]]:
    """Yield the header and then each sample, as Python values."""
    columns = _columns(data)
    yield [name for name, _ in columns]
    step = max(1, (1 << 20) // len(columns))
    with track("Exporting", len(data.y)) as advance:
        for start in range(0, len(data.y), step):
            block = [_cells(values[start : start + step]) for _, values in columns]
            yield from zip(*block, strict=True)
            advance(len(block[0]))


def _cells(values: np.ndarray) -> list[Any]:
    """Return a column as Python values, with words where it is under the detection limit."""
    cells = values.tolist()
    if values.dtype.kind == "f":
        for row in np.flatnonzero(is_undetected(values)):
            cells[row] = WRITTEN
    return cells


def _write_text(data: Dataset, path: Path) -> None:
    delimiter = "\t" if path.suffix.casefold() == ".tsv" else ","
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
        writer.writerows(map(csv_cell, row) for row in _rows(data))


def _write_excel(data: Dataset, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if len(data.y) >= EXCEL_ROWS or len(_columns(data)) > EXCEL_COLUMNS:
        raise InputError(
            f"A sheet holds {EXCEL_COLUMNS:,} columns and {EXCEL_ROWS:,} rows at most; export "
            "fewer features, or to .csv."
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet("data")

    def cell(value: str | float) -> Any:
        # Left to itself, openpyxl takes "=A1" for a formula and rounds numbers to 16 digits.
        if isinstance(value, str):
            text, kind = ILLEGAL_CHARACTERS_RE.sub(" ", value), "s"
        elif math.isnan(value):
            return None
        else:
            text, kind = repr(value), "n"
        typed = WriteOnlyCell(sheet, text)
        typed.data_type = kind
        return typed

    for row in _rows(data):
        sheet.append([cell(value) for value in row])
    book.save(path)


def _write_parquet(data: Dataset, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    names, columns = zip(*_columns(data), strict=True)
    pq.write_table(pa.table([pa.array(values) for values in columns], list(names)), path)


def _arrays(data: Dataset) -> dict[str, Any]:
    outcome = dict(_outcome(data))
    if len(outcome) == 1:
        outcome = {"y": outcome.popitem()[1]}
    arrays = {"X": data.X, **outcome}
    arrays["feature_names"] = np.array(data.feature_names)
    if data.sample_ids:
        arrays["sample_ids"] = np.array(data.sample_ids)
    if data.groups is not None:
        arrays["groups"] = _groups(data, data.groups)
    arrays |= _sites(data)
    if data.covariates is not None:
        arrays |= {"covariates": data.covariates, "covariate_names": np.array(data.covariate_names)}
    return arrays


def _write_npz(data: Dataset, path: Path) -> None:
    with path.open("wb") as file:
        np.savez(file, **_arrays(data))


def _write_matlab(data: Dataset, path: Path) -> None:
    from scipy.io import savemat

    if data.X.nbytes >= 2**31:
        raise InputError("A MATLAB 5 file holds 2 GB at most; export to .npz or .parquet.")
    arrays = _arrays(data)
    arrays = {"Y" if name == "y" else name: array for name, array in arrays.items()}
    # An array of objects becomes a cell array, whose texts need no padding.
    cells = {name: a.astype(object) if a.dtype.kind == "U" else a for name, a in arrays.items()}
    with path.open("wb") as file:
        savemat(file, cells, oned_as="column")


WRITERS: dict[str, Callable[[Dataset, Path], None]] = {
    ".csv": _write_text,
    ".tsv": _write_text,
    ".xlsx": _write_excel,
    ".parquet": _write_parquet,
    ".npz": _write_npz,
    ".mat": _write_matlab,
}
