"""From a table and the options to a Dataset: each column gets its role."""

from collections.abc import Callable

import numpy as np

from fsbench.core.errors import InputError, unknown, warn
from fsbench.core.memory import require_memory
from fsbench.core.wording import counted, listed, quoted
from fsbench.data.canonical import canonical_values, code_classes, code_groups, row_blocks
from fsbench.data.covariates import code_covariate
from fsbench.data.dataset import Dataset
from fsbench.data.levels import MISSING_LABELS, refuse_spellings, refuse_unusable_classes
from fsbench.data.options import ReadOptions
from fsbench.data.raw_table import TEXT, RawTable, column_text
from fsbench.data.readers.cells.numbers import parse_cell
from fsbench.data.readers.limits import TOO_LARGE


def assemble(name: str, table: RawTable, options: ReadOptions) -> Dataset:
    target = options.target or table.target or _ask_for_target(name, table)
    roles = _roles(table, target, options)
    for column, fault in table.faults.items():
        if column not in roles or column in options.keep:
            raise InputError(fault)

    ids = _cells(table, options.id) if options.id else table.sample_ids

    def sample(row: int) -> str:
        return ids[row] if ids and ids[row] else f"number {row + 1}"

    rows = _labelled_rows(target, _cells(table, target), sample)

    def cells(column: str) -> list[str]:
        whole = _cells(table, column)
        return whole if len(rows) == len(whole) else [whole[row] for row in rows]

    labels = cells(target)
    refuse_spellings(target, labels)
    y, class_names = code_classes(labels)
    refuse_unusable_classes(target, class_names, len(y))

    groups = None
    group_names: list[str] = []
    if options.groups:
        members = cells(options.groups)
        if lone := [sample(r) for r, g in zip(rows, members, strict=True) if g in MISSING_LABELS]:
            raise InputError(
                f"Column {options.groups!r} has no group for {listed(lone)}; fill it in."
            )
        refuse_spellings(options.groups, members)
        groups, group_names = code_groups(members)

    covariates: dict[str, np.ndarray] = {}
    for column in dict.fromkeys(options.keep):
        covariates |= code_covariate(column, cells(column))

    features = _feature_columns(table, roles, options)
    feature_names = [table.names[column] for column in features]
    if not features:
        raise InputError(
            f"{name} has no columns of numbers left to select from; check --drop, --keep and "
            "--transpose."
        )
    X = _values(name, table.X, rows, features)
    _refuse_infinities(X, feature_names, lambda row: sample(rows[row]))

    return Dataset(
        name,
        X,
        y,
        feature_names,
        class_names,
        sample_ids=[ids[row] for row in rows] if ids else None,
        groups=groups,
        group_names=group_names,
        covariates=canonical_values(np.column_stack([*covariates.values()]))
        if covariates
        else None,
        covariate_names=list(covariates),
        informative=_informative(table, features),
        left_out=_left_out(table, roles, target),
        target_column=target,
        id_column=options.id or "sample",
        groups_column=options.groups or "groups",
    )


def _ask_for_target(name: str, table: RawTable) -> str:
    others = [column for column, cells in table.annotations.items() if cells != table.sample_ids]
    likely = f", such as {listed(others, 10)}" if others else ""
    raise InputError(
        f"Say where the classes of {name} are: a column with --target{likely}, or a file with "
        f"--labels.{_header_advice(table)}"
    )


def _header_advice(table: RawTable) -> str:
    numbers = sum(parse_cell(name.replace(",", ".")) is not None for name in table.names[:100])
    is_numbers = 2 * numbers > len(table.names[:100])
    return " The first line must be a header, but it holds numbers." if is_numbers else ""


def _roles(table: RawTable, target: str, options: ReadOptions) -> dict[str, str]:
    """What each column that the options name is used for."""
    named = [(options.id, "sample ids"), (options.groups, "groups")]
    named += [(column, "dropped") for column in options.drop]
    named += [(column, "kept as a covariate") for column in options.keep]
    roles = {column: role for column, role in named if column}
    if target in roles:
        raise InputError(f"Column {target!r} is the class, so it cannot also be {roles[target]}.")
    if both := [column for column in options.keep if column in options.drop]:
        raise InputError(f"{listed(both)} is in both --drop and --keep; choose one.")
    roles = {target: "the class"} | roles
    known = dict.fromkeys([*table.annotations, *table.names])
    for column, role in roles.items():
        if column not in known and not (role == "dropped" and column in table.left_out):
            if any(column in cells for cells in list(table.annotations.values())[:1]):
                raise InputError(
                    f"{column!r} is a cell, not a heading; add or remove --transpose if the table "
                    "lies the other way, or add a header line if it has none."
                )
            raise unknown("column", column, known, _header_advice(table).strip())
    return roles


def _cells(table: RawTable, column: str) -> list[str]:
    if column in table.annotations:
        return [cell.strip() for cell in table.annotations[column]]
    if table.names.count(column) > 1:
        raise InputError(f"More than one column is called {column!r}; rename all but one.")
    return column_text(table.X[:, table.names.index(column)])


def _labelled_rows(target: str, labels: list[str], sample: Callable[[int], str]) -> list[int]:
    rows = [row for row, label in enumerate(labels) if label not in MISSING_LABELS]
    if not rows:
        raise InputError(f"Column {target!r} holds no labels; check --target.")
    if len(rows) < len(labels):
        gaps = {row: label for row, label in enumerate(labels) if label in MISSING_LABELS}
        spelt = " or ".join(
            quoted(label) if label else "empty" for label in sorted({*gaps.values()})
        )
        warn(
            f"Left out {counted(len(gaps), 'sample')} with no label ({target!r} is {spelt}): "
            f"{listed(map(sample, gaps))}."
        )
    return rows


def _feature_columns(table: RawTable, roles: dict[str, str], options: ReadOptions) -> list[int]:
    """A feature that merely shares its name with the column of ids, classes or groups stays."""
    taken = {*options.drop, *options.keep, *(roles.keys() - table.annotations.keys())}
    return [column for column, name in enumerate(table.names) if name not in taken]


def _values(name: str, X: np.ndarray, rows: list[int], features: list[int]) -> np.ndarray:
    is_whole = X.shape == (len(rows), len(features))
    copies = (0 if is_whole else X.itemsize) + (8 if X.itemsize > 2 else 4)
    require_memory(copies * len(rows) * len(features), f"Loading {name}", TOO_LARGE)
    return canonical_values(X if is_whole else X[np.ix_(rows, features)])


def _refuse_infinities(X: np.ndarray, names: list[str], sample: Callable[[int], str]) -> None:
    if any(np.isinf(block).any() for block in row_blocks(X)):
        rows, columns = np.nonzero(np.isinf(X))
        raise InputError(
            f"{quoted(names[columns[0]])} is {X[rows[0], columns[0]]} for sample "
            f"{sample(int(rows[0]))}, one of {counted(len(rows), 'infinite value')}; empty such "
            "cells, or add an offset before taking logarithms."
        )


def _informative(table: RawTable, features: list[int]) -> np.ndarray | None:
    if table.informative is None:
        return None
    return np.flatnonzero(np.isin(features, table.informative))


def _left_out(table: RawTable, roles: dict[str, str], target: str) -> dict[str, str]:
    left_out = dict.fromkeys(table.annotations, "describes the samples") | table.left_out | roles
    del left_out[target]
    if text := [column for column, why in left_out.items() if why == TEXT]:
        warn(
            f"Left out {counted(len(text), 'column')} of text: {listed(text)}. Code a feature as "
            "numbers, or name such columns with --id, --groups, --keep or --drop."
        )
    return left_out
