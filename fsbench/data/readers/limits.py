"""Refusing a file that would expand beyond memory, before it does."""

from pathlib import Path
from typing import Any

import numpy as np

from fsbench.core.memory import require_memory

BYTES_PER_CELL = 20  # float64 as read, a copy without the other columns, and one in float32
TOO_LARGE = "Keep fewer rows or columns in the file, or use a machine with more memory."


def require_cells(path: Path, cells: float) -> None:
    require_memory(BYTES_PER_CELL * cells, f"Reading {path.name}", TOO_LARGE)


def densify(path: Path, matrix: Any) -> np.ndarray:
    """A SciPy sparse matrix as an array."""
    rows, columns = map(int, matrix.shape)
    task = f"Expanding the sparse {rows:,} x {columns:,} matrix in {path.name}"
    require_memory(BYTES_PER_CELL * rows * columns, task, TOO_LARGE)
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)  # toarray trusts the indices
    return matrix.toarray()
