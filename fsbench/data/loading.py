"""`load`: a name or a file in, a Dataset out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fsbench.core.errors import unknown
from fsbench.data.assembly import assemble
from fsbench.data.catalogue import entries, find_entry
from fsbench.data.dataset import Dataset, ReadOptions
from fsbench.data.fetching import fetch_table
from fsbench.data.readers import read_table


def load(
    source: str | Path,
    *,
    target: str | None = None,
    labels: str | Path | None = None,
    transpose: bool = False,
    id: str | None = None,
    groups: str | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    sheet: str | None = None,
) -> Dataset:
    labels = str(labels) if labels else None
    options = ReadOptions(target, labels, transpose, id, groups, tuple(drop), tuple(keep), sheet)
    if isinstance(source, str) and (entry := find_entry(source)):
        options = replace(options, groups=groups or entry.groups)
        data = assemble(entry.name, fetch_table(entry), options)
        return replace(data, shares=entry.shares, params=entry.params, credit=entry.credit)
    path = Path(source)
    if not path.exists():
        raise unknown("data set", str(source), [entry.name for entry in entries()])
    return assemble(path.stem, read_table(path, options), options)
