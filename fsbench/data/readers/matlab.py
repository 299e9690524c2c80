"""MATLAB files: versions 4 to 7, and 7.3, which is HDF5."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io, sparse

from fsbench.data.options import ReadOptions
from fsbench.data.raw_table import RawTable, cell_text
from fsbench.data.readers.arrays import arrange_arrays
from fsbench.data.readers.limits import densify, require_cells

NOT_ARRAYS = ("struct", "object", "function", "opaque")


def read_matlab(path: Path, options: ReadOptions) -> RawTable:
    with path.open("rb") as file:
        is_hdf5 = file.read(10) == b"MATLAB 7.3"
    return arrange_arrays(path, _hdf5_arrays(path) if is_hdf5 else _classic_arrays(path), options)


def _classic_arrays(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file:
        shapes = {name: shape for name, shape, kind in io.whosmat(file) if kind not in NOT_ARRAYS}
        require_cells(path, sum(math.prod(map(int, shape)) for shape in shapes.values()))
        stored = io.loadmat(file, variable_names=list(shapes))
    return {name: _plain(path, stored[name]) for name in shapes}


def _plain(path: Path, value: Any) -> np.ndarray:
    if sparse.issparse(value):
        return densify(path, value)
    if value.dtype == object:  # a cell array
        texts = ["".join(map(cell_text, np.ravel(cell).tolist())) for cell in value.flat]
        return np.array(texts, dtype=str).reshape(value.shape)
    return np.char.rstrip(value) if value.dtype.kind == "U" else value


def _hdf5_arrays(path: Path) -> dict[str, np.ndarray]:
    import h5py

    arrays = {}
    with h5py.File(path, locking=False) as file:
        for name, node in file.items():
            if "MATLAB_sparse" in node.attrs:
                arrays[name] = _hdf5_sparse(path, node)
            elif isinstance(node, h5py.Dataset) and "MATLAB_object_decode" not in node.attrs:
                arrays[name] = _hdf5_dense(path, node)
    return arrays


def _hdf5_sparse(path: Path, group: Any) -> np.ndarray:
    shape = int(group.attrs["MATLAB_sparse"]), len(group["jc"]) - 1
    require_cells(path, max(math.prod(shape), *(part.size for part in group.values())))
    if "data" not in group:  # all zeros
        return np.zeros(shape)
    rows, starts = (group[part][()].astype(np.int64) for part in ("ir", "jc"))
    return densify(path, sparse.csc_array((group["data"][()], rows, starts), shape))


def _hdf5_dense(path: Path, dataset: Any) -> np.ndarray:
    require_cells(path, dataset.size)
    if "MATLAB_empty" in dataset.attrs:
        return np.empty(0)
    values = np.asarray(dataset[()]).T  # MATLAB stores by column
    kind = cell_text(dataset.attrs.get("MATLAB_class"))
    if kind == "char":
        return np.array([row.astype("<u2").tobytes().decode("utf-16le").rstrip() for row in values])
    if kind == "cell":
        cells = (_hdf5_dense(path, dataset.file[reference]) for reference in values.flat)
        return np.array(["".join(map(cell_text, cell.ravel().tolist())) for cell in cells])
    return values
