"""A name or a file in, a Dataset out."""

from dataclasses import replace
from difflib import get_close_matches
from inspect import Signature, signature
from pathlib import Path
from typing import Any

from fsbench.core.errors import InputError, unknown
from fsbench.core.progress import log
from fsbench.data.catalogue.entries import CatalogueEntry, entries, find_entry
from fsbench.data.catalogue.fetching import fetch_table, possible_inputs
from fsbench.data.dataset import Dataset
from fsbench.data.export import check_export, export_table
from fsbench.data.joining import join_labels
from fsbench.data.options import ReadOptions
from fsbench.data.readers import read_table
from fsbench.data.readers.formats import uncompressed_name
from fsbench.data.roles import assemble


def load(source: str | Path, **options: Any) -> Dataset:
    """Load a data set, fetching it first if need be.

    `source` is a name such as "ALLAML", "openml:ID", "uci:ID", "skfeature:NAME", or a file.
    `target`, `id` and `groups` name the columns of the classes, the sample ids and the units
    (such as patients) that a split must keep whole. `labels` is a second file that holds such
    columns, joined by sample id. `drop` names columns to ignore, and `keep` covariates that every
    classifier gets. `transpose` says that samples are columns; `sheet` picks one of a workbook.

    Raises ValueError on bad input, and RuntimeError if a download fails.
    """
    return read_data(source, ReadOptions(**options))


_source, *_ = signature(load).parameters.values()
load.__signature__ = Signature([_source, *signature(ReadOptions).parameters.values()])  # type: ignore[attr-defined]


def read_data(source: str | Path, options: ReadOptions) -> Dataset:
    if isinstance(source, str) and (entry := find_entry(source)):
        return _load_entry(entry, options)
    path = Path(source).expanduser()
    if not path.exists():
        raise _not_found(path)
    if not path.is_file():
        raise InputError(f"{path} is a folder or a stream; name one saved file.")
    return _load_file(path, options)


def fetch(name: str, supplied: Path | None = None, export: Path | None = None) -> Dataset:
    """Put a named set in the cache, from the file or folder `supplied` if there is one."""
    if (entry := find_entry(name)) is None:
        raise _unknown_name(name, "A file needs no fetching: pass it as --data.")
    if export:
        check_export(export, possible_inputs(entry, supplied))
    data = _load_entry(entry, ReadOptions(), supplied)
    if export:
        export_table(data, None, export)
        log.info("Wrote %s", export)
    return data


def _load_file(path: Path, options: ReadOptions) -> Dataset:
    files = [path]
    if options.labels:
        files.append(Path(options.labels).expanduser())
        # --sheet is for the data if that is a workbook, and otherwise for the labels.
        both = [options, replace(options, sheet=None)]
        for_data, for_labels = both if path.suffix.casefold().startswith(".xls") else both[::-1]
        table = join_labels(read_table(path, for_data), files[1], for_labels)
    else:
        table = read_table(path, options)
    data = assemble(uncompressed_name(path).stem, table, options)
    return replace(data, files=tuple(file.absolute() for file in files))


def _load_entry(
    entry: CatalogueEntry, options: ReadOptions, supplied: Path | None = None
) -> Dataset:
    if options.labels or options.transpose or options.sheet:
        raise InputError(f"--labels, --transpose and --sheet are for files, not for {entry.name}.")
    options = replace(options, groups=options.groups or entry.groups)
    data = assemble(entry.name, fetch_table(entry, supplied), options)
    return replace(data, shares=entry.shares, params=entry.params, credit=entry.credit)


def _not_found(path: Path) -> InputError:
    if not path.suffix and path.parent == Path():
        return _unknown_name(path.name, "No file has that name either.")
    beside = [other.name for other in path.parent.glob("*")]
    close = get_close_matches(path.name, beside, n=1)
    way_out = f"did you mean {path.with_name(close[0])}?" if close else "check the path."
    return InputError(f"The file {path} does not exist; {way_out}")


def _unknown_name(name: str, advice: str) -> InputError:
    return unknown("data set", name, [entry.name for entry in entries()], advice)
