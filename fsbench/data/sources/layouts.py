"""Readers for the catalogue sets whose files are laid out in a way of their own."""

import gzip
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from fsbench.core.errors import InputError
from fsbench.core.memory import require_memory
from fsbench.data.dataset import ReadOptions
from fsbench.data.readers import read_table
from fsbench.data.table import Table, column_text, labelled_matrix

MICE_GIVE_AWAYS = ("Genotype", "Treatment", "Behavior")


def read_any(paths: Sequence[Path]) -> Table:
    return read_table(paths[0], ReadOptions())


def read_class_last(paths: Sequence[Path]) -> Table:
    """A table of numbers whose last column is the class, unless its format marks another."""
    table = read_any(paths)
    if table.target is None:
        table = labelled_matrix(table.X[:, :-1], table.X[:, -1], table.names[:-1])
    return table


def read_mice(paths: Sequence[Path]) -> Table:
    """The class is the combination of the three give-aways; "309_1" is a sample of mouse 309."""
    table = read_table(paths[0], ReadOptions(target="class", id="MouseID", drop=MICE_GIVE_AWAYS))
    ids = table.annotations["MouseID"]
    annotations = {"class": table.annotations["class"], "mouse": [i.split("_")[0] for i in ids]}
    left_out = dict.fromkeys(MICE_GIVE_AWAYS, "gives away the class")
    return Table(table.X, table.names, annotations, ids, "class", left_out)


def read_idx(paths: Sequence[Path]) -> Table:
    """Images and labels of the training part, then of the test part."""
    arrays = []
    for path in paths:
        content = gzip.decompress(path.read_bytes())
        axes = content[3]
        shape = np.frombuffer(content, ">u4", axes, offset=4)
        arrays.append(np.frombuffer(content, np.uint8, offset=4 + 4 * axes).reshape(shape))
    images, labels = np.concatenate(arrays[::2]), np.concatenate(arrays[1::2])
    names = [f"pixel_{row}_{column}" for row, column in np.ndindex(images.shape[1:])]
    return labelled_matrix(images.reshape(len(images), -1), labels, names)


def read_activity(paths: Sequence[Path]) -> Table:
    """Members are read in memory and never extracted, so their paths cannot matter."""
    with zipfile.ZipFile(paths[0]) as archive:
        members = {PurePosixPath(m.filename).name.casefold(): m for m in archive.infolist()}

        def lines(name: str) -> list[str]:
            if name not in members:
                raise InputError(f"{paths[0].name} lacks {name}; it holds {', '.join(members)}.")
            require_memory(4 * members[name].file_size, f"Reading {name}", "Check the archive.")
            return [line for line in archive.read(members[name]).decode().splitlines() if line]

        X = np.loadtxt(lines("final_x_train.txt") + lines("final_x_test.txt"), delimiter=",")
        y = np.loadtxt(lines("final_y_train.txt") + lines("final_y_test.txt"))
        names = [line.split(maxsplit=1)[-1].strip() for line in lines("features.txt")]
    if (len(y), len(names)) != X.shape:
        raise InputError(
            f"{paths[0].name} has {len(y)} labels and {len(names)} names for a table of {X.shape}."
        )
    return Table(X, names, {"class": column_text(y)}, target="class")


LAYOUTS: dict[str, Callable[[Sequence[Path]], Table]] = {
    "any": read_any,
    "class_last": read_class_last,
    "mice": read_mice,
    "idx": read_idx,
    "activity": read_activity,
}
