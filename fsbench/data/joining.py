"""Joining a labels file to a table by sample id."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from fsbench.core.errors import InputError, unknown, warn
from fsbench.core.wording import counted, listed
from fsbench.data.options import ReadOptions
from fsbench.data.raw_table import RawTable, column_text, usual_target
from fsbench.data.readers import read_table, reading
from fsbench.data.readers.formats import uncompressed_name
from fsbench.data.readers.gct import read_cls


def join_labels(table: RawTable, path: Path, options: ReadOptions) -> RawTable:
    """The table with the file's columns as annotations, empty for a sample that it lacks."""
    if uncompressed_name(path).suffix.casefold() == ".cls":
        return _join_by_position(table, path, options)
    ids = table.annotations.get(options.id or "", table.sample_ids)
    if ids is None:
        raise InputError(
            f"The data has no sample ids to match with {path.name}; name their column with --id."
        )
    # Under `labels`, a reader takes the first column for the ids.
    sheet = read_table(path, replace(options, transpose=False, id=None, drop=()))
    if sheet.sample_ids is None:
        raise InputError(f"The first column of {path.name} must hold the sample ids.")
    columns = sheet.annotations | dict(zip(sheet.names, map(column_text, sheet.X.T), strict=True))
    others = [name for name, cells in columns.items() if cells is not sheet.sample_ids]
    used = {options.id, options.groups}
    columns = {name: cells for name, cells in columns.items() if name in others or name in used}
    target = options.target or (others[0] if len(others) == 1 else usual_target(others))
    if target is None:
        raise InputError(
            f"Name the class column of {path.name} with --target: {listed(others, 10)}."
        )
    if target not in others:
        raise unknown(f"column of {path.name}", target, others)

    rows = _matching_rows(ids, sheet.sample_ids, path)
    joined = {
        name: ["" if row is None else cells[row] for row in rows] for name, cells in columns.items()
    }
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
    if len(labels) != len(table.X):
        raise InputError(
            f"{path.name} has {len(labels)} labels for {len(table.X)} samples; CLS goes by "
            "position, so it needs one for each."
        )
    target = options.target or "class"
    return replace(table, annotations=table.annotations | {target: labels}, target=target)
