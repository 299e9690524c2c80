"""From a table and the options to a Dataset: each column gets its role."""

from collections import Counter
from collections.abc import Callable
from typing import Literal

import numpy as np

from fsbench.core.errors import InputError, unknown, warn
from fsbench.core.matrices import Matrix, dense, entries, is_sparse, row_blocks, with_entries
from fsbench.core.memory import require_memory
from fsbench.core.wording import counted, listed, quoted
from fsbench.data.canonical import canonical_values, code_groups
from fsbench.data.covariates import code_covariate
from fsbench.data.dataset import Dataset
from fsbench.data.levels import MISSING_LABELS, refuse_spellings
from fsbench.data.options import ReadOptions
from fsbench.data.raw_table import TEXT, RawTable, column_text
from fsbench.data.readers.cells.numbers import parse_cell
from fsbench.data.readers.limits import TOO_LARGE
from fsbench.data.targets import check_outcome_options, code_outcome

# To score, a table may be small or of one class. To predict, it needs no outcome.
Use = Literal["learn", "score", "predict"]


def assemble(name: str, table: RawTable, options: ReadOptions, use: Use = "learn") -> Dataset:
    check_outcome_options(options)
    for message in table.warnings:
        warn(message)
    targets = options.outcome_columns
    if not targets and use != "predict":
        targets = [table.target or _ask_for_target(name, table)]
    roles = _roles(table, targets, options)
    for column, fault in table.faults.items():
        if column not in roles or column in options.keep:
            raise InputError(fault)

    ids = _cells(table, options.id) if options.id else table.sample_ids

    def sample(row: int) -> str:
        return ids[row] if ids and ids[row] else f"number {row + 1}"

    rows = list(range(table.X.shape[0]))
    for target in targets:
        rows = _labelled_rows(target, _cells(table, target), rows, sample)

    def cells(column: str) -> list[str]:
        whole = _cells(table, column)
        return whole if len(rows) == len(whole) else [whole[row] for row in rows]

    y, class_names = np.zeros(0, np.int64), list[str]()
    if targets:
        y, class_names = code_outcome(
            {t: cells(t) for t in targets}, options, to_learn=use == "learn"
        )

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
        covariates |= code_covariate(column, cells(column), to_learn=use == "learn")

    features = _feature_columns(table, roles, options)
    feature_names, blocks = _named_by_block(table, features)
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
        left_out=_left_out(table, roles, targets, is_quiet=use == "predict"),
        target_column=next(iter(targets), ""),
        event_column=options.event_column or "event",
        batch_column=options.batch or "",
        annotations={
            column: cells(column)
            for column in (*table.annotations, *filter(None, [options.batch]))
            if column not in roles or column == options.batch
        },
        blocks=blocks,
        id_column=options.id or "sample",
        groups_column=options.groups or "groups",
    )


def _ask_for_target(name: str, table: RawTable) -> str:
    others = [column for column, cells in table.annotations.items() if cells != table.sample_ids]
    likely = f", such as {listed(others, 10)}" if others else ""
    raise InputError(
        f"Say where the outcome of {name} is: a column with --target{likely}, or a file with "
        f"--labels.{_header_advice(table)}"
    )


def _header_advice(table: RawTable) -> str:
    numbers = sum(parse_cell(name.replace(",", ".")) is not None for name in table.names[:100])
    is_numbers = 2 * numbers > len(table.names[:100])
    return " The first line must be a header, but it holds numbers." if is_numbers else ""


def _roles(table: RawTable, targets: list[str], options: ReadOptions) -> dict[str, str]:
    """What each column that the options name is used for."""
    named = [(options.batch, "batches"), (options.id, "sample ids"), (options.groups, "groups")]
    named += [(column, "dropped") for column in options.drop]
    named += [(column, "kept as a covariate") for column in options.keep]
    roles = {column: role for column, role in named if column}
    for target in set(targets) & roles.keys():
        raise InputError(f"Column {target!r} is the outcome, so it cannot also be {roles[target]}.")
    if both := [column for column in options.keep if column in options.drop]:
        raise InputError(f"{listed(both)} is in both --drop and --keep; choose one.")
    roles = dict.fromkeys(targets, "the outcome") | roles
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
    return column_text(dense(table.X[:, [table.names.index(column)]]))


def _labelled_rows(
    target: str, labels: list[str], among: list[int], sample: Callable[[int], str]
) -> list[int]:
    rows = [row for row in among if labels[row] not in MISSING_LABELS]
    if not rows:
        raise InputError(f"Column {target!r} holds no labels; check --target.")
    if len(rows) < len(among):
        gaps = {row: labels[row] for row in among if labels[row] in MISSING_LABELS}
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


def _named_by_block(table: RawTable, features: list[int]) -> tuple[list[str], dict[str, int]]:
    if not table.blocks:
        return [table.names[column] for column in features], {}
    owners = [block for block, size in table.blocks.items() for _ in range(size)]
    names = [f"{owners[column]}:{table.names[column]}" for column in features]
    return names, dict(Counter(owners[column] for column in features))


def _values(name: str, X: Matrix, rows: list[int], features: list[int]) -> Matrix:
    is_whole = X.shape == (len(rows), len(features))
    if is_sparse(X):
        return canonical_values(X if is_whole else X.tocsr()[rows][:, features])
    copies = (0 if is_whole else X.itemsize) + (8 if X.itemsize > 2 else 4)
    require_memory(copies * len(rows) * len(features), f"Loading {name}", TOO_LARGE)
    return canonical_values(X if is_whole else X[np.ix_(rows, features)])


def _refuse_infinities(X: Matrix, names: list[str], sample: Callable[[int], str]) -> None:
    if any(np.isinf(block).any() for block in row_blocks(entries(X))):
        rows, columns = with_entries(X, np.isinf(entries(X))).nonzero()
        raise InputError(
            f"{quoted(names[columns[0]])} is {X[rows[0], columns[0]]} for sample "
            f"{sample(int(rows[0]))}, one of {counted(len(rows), 'infinite value')}; empty such "
            "cells, or add an offset before taking logarithms."
        )


def _informative(table: RawTable, features: list[int]) -> np.ndarray | None:
    if table.informative is None:
        return None
    return np.flatnonzero(np.isin(features, table.informative))


def _left_out(
    table: RawTable, roles: dict[str, str], targets: list[str], *, is_quiet: bool
) -> dict[str, str]:
    left_out = dict.fromkeys(table.annotations, "describes the samples") | table.left_out | roles
    left_out = {column: why for column, why in left_out.items() if column not in targets}
    if not is_quiet and (text := [column for column, why in left_out.items() if why == TEXT]):
        warn(
            f"Left out {counted(len(text), 'column')} of text: {listed(text)}. Code a feature as "
            "numbers, or name such columns with --id, --groups, --keep or --drop."
        )
    return left_out
