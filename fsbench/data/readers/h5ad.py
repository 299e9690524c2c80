"""AnnData files, read with h5py alone."""

import math
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from fsbench.core.errors import InputError
from fsbench.data.options import ReadOptions
from fsbench.data.raw_table import RawTable, cell_text, column_text, usual_target
from fsbench.data.readers.limits import densify, require_cells


def read_h5ad(path: Path, options: ReadOptions) -> RawTable:
    with h5py.File(path, locking=False) as file:
        if "X" not in file or not all(isinstance(file.get(k), h5py.Group) for k in ("obs", "var")):
            raise InputError(
                f"{path.name} is HDF5, but not an AnnData file with X, obs and var; write it "
                "again with anndata 0.7 or later."
            )
        X, obs, var = _matrix(path, file["X"]), file["obs"], file["var"]
        index = cell_text(obs.attrs["_index"])
        columns = {name: _column(path, obs, name) for name in obs if name != "__categories"}
        names = _column(path, var, cell_text(var.attrs["_index"]))
    if X.shape != (len(columns[index]), len(names)) or len(set(map(len, columns.values()))) > 1:
        raise ValueError(f"X has shape {X.shape}, which obs and var do not match")
    ids = columns.pop(index) if index != options.id else columns[index]
    return RawTable(X, names, columns, ids, usual_target(columns))


def _matrix(path: Path, node: Any) -> np.ndarray:
    if isinstance(node, h5py.Dataset):
        require_cells(path, node.size)
        return node[()]
    from scipy import sparse

    shape = tuple(map(int, node.attrs["shape"]))
    require_cells(path, max(math.prod(shape), *(part.size for part in node.values())))
    layouts = {"csr_matrix": sparse.csr_array, "csc_matrix": sparse.csc_array}
    layout = layouts[cell_text(node.attrs["encoding-type"])]
    return densify(path, layout((node["data"][()], node["indices"][()], node["indptr"][()]), shape))


def _column(path: Path, frame: Any, name: str) -> list[str]:
    node = frame[name]
    if isinstance(node, h5py.Dataset):
        require_cells(path, node.size)
        if "categories" not in node.attrs:
            return column_text(node[()])
        codes, levels = node[()], column_text(node.file[node.attrs["categories"]][()])
    elif "codes" in node:
        codes, levels = node["codes"][()], _column(path, node, "categories")
    else:
        values = _column(path, node, "values")
        return ["" if gap else value for value, gap in zip(values, node["mask"][()], strict=True)]
    return [levels[code] if code >= 0 else "" for code in codes.tolist()]
