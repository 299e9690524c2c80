"""What dense and sparse tables have in common. SciPy is imported only for a sparse one."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from fsbench.core.memory import require_memory

Matrix = Any  # an array, a SciPy CSR array, or prepare.implicit.Implicit

CELLS_IN_A_BLOCK, CELLS_IN_CACHE, ENTRIES_IN_CACHE = 1 << 20, 1 << 17, 1 << 15
ROWS_GLANCED_AT = 200
# A table is held sparse by what it holds, never by its file, so both forms give the same results.
FEWEST_SPARSE_CELLS, MOST_SPARSE_DENSITY = 1 << 24, 0.15


def is_sparse(X: Matrix) -> bool:
    return hasattr(X, "toarray")


def dense(X: Matrix, task: str = "A dense copy of the table", advice: str = "") -> np.ndarray:
    if not is_sparse(X):
        return X
    if (cells := X.shape[0] * X.shape[1]) > CELLS_IN_A_BLOCK:
        require_memory(3 * X.dtype.itemsize * cells, task, advice or "Use fewer rows or features.")
    return X.toarray()


def in_its_form(X: Matrix) -> Matrix:
    """Return the table sparse if it is large and mostly zeros, and otherwise dense."""
    cells = X.shape[0] * X.shape[1]
    if cells < FEWEST_SPARSE_CELLS:
        return dense(X)
    if np.count_nonzero(X.data if is_sparse(X) else X) > MOST_SPARSE_DENSITY * cells:
        return dense(X)
    from scipy.sparse import csr_array

    return csr_array(X)


def entries(X: Matrix) -> np.ndarray:
    """Return every value of a dense table, or the stored ones of a sparse table."""
    return X.data if is_sparse(X) else X


def row_blocks(X: Matrix) -> Iterator[np.ndarray]:
    """Yield a few dense rows at a time, so that temporaries stay small.

    They are views of a dense X.
    """
    step = max(1, CELLS_IN_A_BLOCK // max(1, int(np.prod(X.shape[1:]))))
    return (dense(X[start : start + step]) for start in range(0, X.shape[0], step))


def column_slices(X: Matrix) -> list[slice]:
    """Return runs of columns whose float64 temporaries stay small."""
    step = max(256, 4 * CELLS_IN_A_BLOCK // max(1, X.shape[0]))
    return [slice(start, start + step) for start in range(0, max(X.shape[1], 1), step)]


def narrow_slices(X: Matrix) -> list[slice]:
    """Return runs of columns whose temporaries stay in the processor's cache, if any can.

    They are of even width, since NumPy would add up a lone last column in another order.
    """
    n, d = X.shape
    count = -(-d // max(256, CELLS_IN_CACHE // max(n, 1))) or 1
    return [slice(d * part // count, d * (part + 1) // count) for part in range(count)]


def tiles(X: np.ndarray) -> Iterator[tuple[slice, slice]]:
    """Yield rows and columns that cover the table in pieces that fit the processor's cache."""
    n, d = X.shape
    height = max(CELLS_IN_CACHE // max(d, 1), 1)
    for top in range(0, n, height):
        for left in range(0, d, CELLS_IN_CACHE):
            yield slice(top, top + height), slice(left, left + CELLS_IN_CACHE)


def column_ranges(X: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's lowest and highest value; NaN for an empty one."""
    if not is_sparse(X):
        return np.fmin.reduce(X, axis=0), np.fmax.reduce(X, axis=0)
    has_zero = _have_zeros(X)
    lowest, highest = (np.where(has_zero, 0, np.nan).astype(X.dtype) for _ in range(2))
    if not (has_zero.all() and X.data.min(initial=0) >= 0):  # counts need no search
        np.fmin.at(lowest, X.indices, X.data)
    np.fmax.at(highest, X.indices, X.data)
    return lowest, highest


def _have_zeros(X: Matrix) -> np.ndarray:
    """Mark the columns that some row leaves out. The first rows mostly settle that for all."""
    for rows in (X[:ROWS_GLANCED_AT], X):
        if (has_zero := column_totals(rows, None) < rows.shape[0]).all():
            break
    return has_zero


def column_totals(X: Matrix, values: np.ndarray | None, squared: bool = False) -> np.ndarray:
    """Sum, by column, one value for each stored entry of a CSR matrix. None counts the entries."""
    totals = np.zeros(X.shape[1])
    for start in range(0, X.nnz, ENTRIES_IN_CACHE):
        part = slice(start, start + ENTRIES_IN_CACHE)
        some = 1.0 if values is None else values[part].astype(np.float64)
        np.add.at(totals, X.indices[part], some * some if squared else some)
    return totals


def with_entries(X: Matrix, values: np.ndarray) -> Matrix:
    """Return a matrix like X, with these in place of its `entries`."""
    return type(X)((values, X.indices, X.indptr), X.shape) if is_sparse(X) else values


def stacked(parts: list[Matrix], axis: int) -> Matrix:
    if len(parts) == 1:
        return parts[0]
    if not any(map(is_sparse, parts)):
        return np.concatenate(parts, axis)
    from scipy import sparse

    return (sparse.hstack if axis else sparse.vstack)(list(map(sparse.csr_array, parts)), "csr")


def row_hashes(X: Matrix) -> list[int]:
    """Return hashes that are equal for equal rows of tables in the same form."""
    if not is_sparse(X):
        return [hash(row.astype(np.float32).tobytes()) for row in X]
    rows = (slice(*ends) for ends in pairwise(X.indptr.tolist()))
    return [
        hash((X.indices[r].astype(np.int64).tobytes(), X.data[r].astype(np.float32).tobytes()))
        for r in rows
    ]
