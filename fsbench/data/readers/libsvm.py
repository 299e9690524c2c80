"""LIBSVM files: a label, then `number:value` for each feature that is not zero."""

from pathlib import Path

from sklearn.datasets import load_svmlight_file

from fsbench.data.options import ReadOptions
from fsbench.data.raw_table import RawTable, labelled_matrix
from fsbench.data.readers.limits import densify
from fsbench.data.readers.streams import count_lines, open_bytes


def read_libsvm(path: Path, options: ReadOptions) -> RawTable:
    count_lines(path)  # refuses a file whose text alone exceeds memory
    with open_bytes(path) as file:
        X, y = load_svmlight_file(file)
    return labelled_matrix(densify(path, X), y)
