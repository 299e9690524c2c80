"""LIBSVM files: a label, then `number:value` for each feature that is not zero."""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_svmlight_file

from fsbench.core.errors import InputError
from fsbench.data.options import ReadOptions
from fsbench.data.raw_table import RawTable, labelled_matrix
from fsbench.data.readers.limits import checked_csr
from fsbench.data.readers.streams import count_lines, open_bytes


def read_libsvm(path: Path, options: ReadOptions) -> RawTable:
    count_lines(path)  # refuses a file whose text alone exceeds memory
    with open_bytes(path) as file:
        X, labels = load_svmlight_file(file, multilabel=True)  # which lets a row have none
    if any(len(row) > 1 for row in labels):
        raise InputError(f"{path.name} has several labels in a row; keep one.")
    y = np.array([row[0] if row else np.nan for row in labels])
    return labelled_matrix(checked_csr(path, X), y)
