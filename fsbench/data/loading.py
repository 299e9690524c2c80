"""A name or a file in, a Dataset out."""

from dataclasses import replace
from difflib import get_close_matches
from inspect import Signature, signature
from pathlib import Path
from typing import Any

from fsbench.core.errors import InputError, collecting, unknown
from fsbench.core.files import protect
from fsbench.core.progress import log
from fsbench.core.text import well_formed
from fsbench.data.assembly.joining import read_files
from fsbench.data.assembly.roles import Use, assemble
from fsbench.data.catalogue.decoys import with_decoys
from fsbench.data.catalogue.entries import CatalogueEntry, entries, find_entry
from fsbench.data.catalogue.fetching import fetch_table, possible_inputs
from fsbench.data.dataset import Dataset
from fsbench.data.export import check_export, export_table
from fsbench.data.options import ReadOptions
from fsbench.data.readers.formats import uncompressed_name

FOR_FILES = ("labels", "join", "transpose", "sheet", "layer", "long")


def load(source: str | Path, **options: Any) -> Dataset:
    """Load a data set, fetching it first if need be.

    `source` is a name such as "ALLAML", "openml:ID", "uci:ID", "skfeature:NAME", or a path.
    `target`, `id` and `groups` name the columns of the outcome, the sample ids and the units
    (such as patients) that a split must keep whole. `labels` is a file, or several, with such
    columns, joined by sample id. `drop` names columns to ignore, and `keep` covariates that every
    predictor gets. `transpose` says that samples are columns; `sheet` picks one of a workbook.
    `outcome="continuous"` reads a continuous outcome, and `time` with `event` a survival one.
    Text with a few levels becomes features, and `encode` names more columns of categories.
    `missing` names more spellings of a missing value, as `undetected` does for a value under the
    detection limit, which is NaN in `X` too.
    `where` picks samples, as in "stage=II,III", and `positive` names the positive class.
    Repeated samples become groups unless `groups="none"`, and ids, copies of the outcome and what
    was recorded during follow-up are left out unless `allow` names them. A danger that only you
    can settle is refused. The other keywords are the command line's data options too.

    Raises ValueError on bad input, and RuntimeError if a download fails.
    """
    return read_data(source, ReadOptions(**options))


_source, *_ = signature(load).parameters.values()
load.__signature__ = Signature([_source, *signature(ReadOptions).parameters.values()])  # type: ignore[attr-defined]


def read_data(
    source: str | Path, options: ReadOptions, use: Use = "learn", *, is_guarded: bool = True
) -> Dataset:
    """Return the data set. Unless it `is_guarded`, no check changes its rows or columns."""
    with collecting() as warnings:
        data = _read(source, options, use, is_guarded)
    return replace(data, warnings=warnings)


def _read(source: str | Path, options: ReadOptions, use: Use, is_guarded: bool) -> Dataset:
    if isinstance(source, str) and (entry := find_entry(source)):
        return _load_entry(entry, options, is_guarded=is_guarded and use == "learn")
    path = Path(source).expanduser()
    if not path.exists():
        raise _not_found(path)
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is a stream; name a saved file.")
    name = well_formed(uncompressed_name(path.resolve() if path.is_dir() else path).stem)
    data = assemble(name, read_files(path, options, use), options, use, is_guarded=is_guarded)
    files = (str(path), *(options.labels or ()), *options.join)
    return replace(data, files=tuple(Path(file).expanduser().absolute() for file in files))


def fetch(name: str, supplied: Path | None = None, export: Path | None = None) -> Dataset:
    """Put a named set in the cache, from the file or folder `supplied` if there is one."""
    if (entry := find_entry(name)) is None:
        raise _unknown_name(name, "A file needs no fetching: pass it as --data.")
    if export:
        protect(*possible_inputs(entry, supplied))
        check_export(export)
    data = _load_entry(entry, ReadOptions(), supplied)
    if export:
        export_table(data, None, export)
        log.info("Wrote %s", export)
    return data


def _load_entry(
    entry: CatalogueEntry,
    options: ReadOptions,
    supplied: Path | None = None,
    *,
    is_guarded: bool = True,
) -> Dataset:
    for option in options.stated().keys() & FOR_FILES:
        raise InputError(f"--{option} is for files, not for {entry.name}.")
    usual = dict(entry.roles)
    if options.outcome_columns:  # the set's own outcome must not become a feature
        own = [usual.pop(key, None) for key in ("target", "time", "event")]
        usual |= {"outcome": None, "drop": [*usual.get("drop", ()), *filter(None, own)]}
    taken, own_drop = options.named_columns, options.drop
    drop = [*options.drop, *(name for name in usual.pop("drop", ()) if name not in taken)]
    if "encode" in usual:
        own = [name for name in usual.pop("encode") if name not in taken]
        options = replace(options, encode=[*options.encode, *own])
    options = replace(options, **{k: getattr(options, k) or v for k, v in usual.items()}, drop=drop)
    # A listed set has its roles from the catalogue, and is split as its publications split it.
    is_guarded = is_guarded and entry.shape is None
    table = fetch_table(entry, supplied)
    if not (options.outcome or options.time) and options.target in (None, table.target):
        options = replace(options, outcome=table.outcome)
    data = assemble(entry.name, table, options, is_guarded=is_guarded)
    options = replace(data.options, drop=own_drop)  # a validation cohort may lack the set's columns
    if entry.has_decoys:
        data = with_decoys(data)
    return replace(
        data,
        options=options,
        proportions=entry.proportions,
        params=entry.params,
        credit=entry.credit,
    )


def _not_found(path: Path) -> InputError:
    if not path.suffix and path.parent == Path():
        return _unknown_name(path.name, "No file has that name either.")
    beside = [other.name for other in path.parent.glob("*")]
    close = get_close_matches(path.name, beside, n=1)
    way_out = f"did you mean {path.with_name(close[0])}?" if close else "check the path."
    return InputError(f"The file {path} does not exist; {way_out}")


def _unknown_name(name: str, advice: str) -> InputError:
    return unknown("data set", name, [entry.name for entry in entries()], advice)
