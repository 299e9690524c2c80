"""One reader for each file format."""

import csv
from pathlib import Path

import numpy as np

from fsbench.data.dataset import ReadOptions
from fsbench.data.table import Table, labelled_matrix


def read_table(path: Path, options: ReadOptions) -> Table:
    if path.suffix == ".mat":
        from scipy.io import loadmat

        arrays = loadmat(path)
        return labelled_matrix(arrays["X"], arrays["Y"])
    if path.suffix == ".npz":
        with np.load(path, allow_pickle=False) as arrays:
            return labelled_matrix(arrays["X"], arrays["y"])
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    named = {options.target, options.id, options.groups, *options.drop, *options.keep}
    numeric = [j for j, name in enumerate(header) if name not in named]
    X = np.array([[float(row[j] or "nan") for j in numeric] for row in rows])
    text = {name: [row[j] for row in rows] for j, name in enumerate(header) if name in named}
    return Table(X, [header[j] for j in numeric], text)
