"""Joining labels, and further blocks of features, to a table by sample id."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from fsbench.core.errors import InputError, unknown, warn
from fsbench.core.matrices import dense, stacked
from fsbench.core.text import well_formed
from fsbench.core.wording import counted, listed
from fsbench.data.options import ReadOptions
from fsbench.data.raw_table import RawTable, column_text, respelt, usual_target
from fsbench.data.readers import read_table, reading
from fsbench.data.readers.formats import uncompressed_name
from fsbench.data.readers.gct import read_cls


def read_files(path: Path, options: ReadOptions, use: str = "learn") -> RawTable:
    """The data with its blocks and labels."""
    # --sheet is for the data if that is a workbook, and otherwise for the labels.
    is_workbook = path.suffix.casefold().startswith(".xls") or not options.labels
    plain = replace(options, sheet=None)
    table = read_table(path, options if is_workbook else plain)
    if options.join:
        table = replace(table, blocks={_block_name(path, {}): len(table.names)})
    for file in options.join:
        table = join_block(table, Path(file).expanduser(), plain)
    for file in options.labels or ():
        table = join_labels(table, Path(file).expanduser(), plain if is_workbook else options, use)
    return _as_typed(table, {*options.role_columns, *options.keep})


def _as_typed(table: RawTable, typed: set[str]) -> RawTable:
    """Letter case is forgiven only once all files are in: another may have the very name."""
    written = [*table.annotations, *table.names]
    new = {
        old: new for old, new in zip(written, respelt(written, typed), strict=True) if old != new
    }
    by_column = ("annotations", "left_out", "faults")
    renamed: Any = {
        key: {new.get(k, k): v for k, v in vars(table)[key].items()} for key in by_column
    }
    return replace(table, names=[new.get(name, name) for name in table.names], **renamed)


def join_block(table: RawTable, path: Path, options: ReadOptions) -> RawTable:
    """The table with the file's features after its own, missing for a sample that it lacks."""
    ids, block = _ids(table, "The data", path, options), read_table(path, options)
    rows = _matching_rows(ids, _ids(block, path.name, path, options), path)
    X = block.X[[row or 0 for row in rows]]
    if lacking := [at for at, row in enumerate(rows) if row is None]:
        warn(
            f"{path.name} lacks {counted(len(lacking), 'sample')}: "
            f"{listed(ids[at] for at in lacking)}. "
            "Its features count as missing there."
        )
        X = dense(X).astype(np.float64)
        X[lacking] = np.nan
    more = {name: _in_order(cells, rows) for name, cells in block.annotations.items()}
    return replace(
        table,
        X=stacked([table.X, X], axis=1),
        names=table.names + block.names,
        annotations=more | table.annotations,
        target=table.target or block.target,
        left_out=block.left_out | table.left_out,
        faults=block.faults | table.faults,
        blocks=table.blocks | {_block_name(path, table.blocks): len(block.names)},
    )


def _block_name(path: Path, taken: dict[str, int]) -> str:
    name = well_formed(uncompressed_name(path).stem)
    return f"{name}_{len(taken) + 1}" if name in taken else name


def _ids(table: RawTable, owner: str, path: Path, options: ReadOptions) -> list[str]:
    ids = table.annotations.get(options.id or "", table.sample_ids)
    if ids is None:
        raise InputError(
            f"{owner} has no sample ids to join {path.name} by; name their column with --id."
        )
    return ids


def _in_order(cells: list[str], rows: list[int | None]) -> list[str]:
    return ["" if row is None else cells[row] for row in rows]


def join_labels(table: RawTable, path: Path, options: ReadOptions, use: str) -> RawTable:
    """The table with the file's columns as annotations, empty for a sample that it lacks."""
    if uncompressed_name(path).suffix.casefold() == ".cls":
        return _join_by_position(table, path, options)
    ids = _ids(table, "The data", path, options)
    # Under `labels`, a reader takes the first column for the ids.
    sheet = read_table(path, replace(options, transpose=False, id=None, drop=()))
    if sheet.sample_ids is None:
        raise InputError(f"The first column of {path.name} must hold the sample ids.")
    columns = sheet.annotations | dict(zip(sheet.names, map(column_text, sheet.X.T), strict=True))
    others = [name for name, cells in columns.items() if cells is not sheet.sample_ids]
    used = {options.id, options.groups}
    columns = {name: cells for name, cells in columns.items() if name in others or name in used}
    target = table.target
    if not options.outcome_columns and path == Path(*(options.labels or ())[:1]).expanduser():
        target = others[0] if len(others) == 1 else usual_target(others)
        if target is None and use != "predict":
            raise InputError(
                f"Name the outcome's column of {path.name} with --target: {listed(others, 10)}."
            )
    elif len(options.labels or ()) == 1:
        for column in options.outcome_columns:
            if column not in respelt([*others, *table.annotations], [column]):
                raise unknown(f"column of {path.name}", column, others)

    rows = _matching_rows(ids, sheet.sample_ids, path)
    joined = {name: _in_order(cells, rows) for name, cells in columns.items()}
    for name in joined.keys() & table.annotations.keys() if len(options.labels or ()) > 1 else ():
        pairs = list(zip(table.annotations[name], joined[name], strict=True))
        if name in options.role_columns and any(a and b and a != b for a, b in pairs):
            raise InputError(f"{path.name} and another file disagree on {name!r}; keep it in one.")
        joined[name] = [later or earlier for earlier, later in pairs]
    if options.id:
        joined[options.id] = ids
    return replace(table, annotations=table.annotations | joined, target=target)


def _matching_rows(ids: list[str], listed_ids: list[str], path: Path) -> list[int | None]:
    row_of = {sample: row for row, sample in enumerate(listed_ids) if sample}
    if repeated := [i for i, count in Counter(listed_ids).items() if i and count > 1]:
        raise InputError(
            f"{path.name} lists {listed(repeated)} more than once; its first column must hold "
            "the sample ids, one row for each."
        )
    if row_of.keys().isdisjoint(ids):
        raise InputError(
            f"No sample id matches: the data has {listed(ids)}, and {path.name} has "
            f"{listed(row_of)}. Make them agree, or add --transpose if the samples are columns."
        )
    present = set(ids)
    if absent := [sample for sample in row_of if sample not in present]:
        warn(f"The data lacks {counted(len(absent), 'sample')} of {path.name}: {listed(absent)}.")
    return [row_of.get(sample) for sample in ids]


def _join_by_position(table: RawTable, path: Path, options: ReadOptions) -> RawTable:
    with reading(path):
        labels = read_cls(path)
    if len(labels) != table.X.shape[0]:
        raise InputError(
            f"{path.name} has {len(labels)} labels for {table.X.shape[0]} samples; CLS goes by "
            "position, so it needs one for each."
        )
    target = options.target or "class"
    return replace(table, annotations=table.annotations | {target: labels}, target=target)
