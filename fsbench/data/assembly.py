"""From a table and the options to a Dataset: each column gets its role."""

import numpy as np

from fsbench.data.canonical import canonical_values, code_classes, code_groups
from fsbench.data.dataset import Dataset, ReadOptions
from fsbench.data.table import Table


def assemble(name: str, table: Table, options: ReadOptions) -> Dataset:
    y, class_names = code_classes(table.annotations[options.target or table.target or "class"])
    groups = code_groups(table.annotations[options.groups])[0] if options.groups else None
    return Dataset(
        name,
        canonical_values(table.X),
        y,
        table.names,
        class_names,
        table.annotations[options.id] if options.id else table.sample_ids,
        groups,
        informative=None if table.informative is None else np.array(table.informative),
        left_out=table.left_out,
    )
