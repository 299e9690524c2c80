"""Getting a catalogue entry's table: from the cache, a local copy or the network, in that order."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from fsbench.core.progress import log
from fsbench.data.cache import read_cached, write_cached
from fsbench.data.catalogue import Entry, SourceFile
from fsbench.data.sources.download import download
from fsbench.data.sources.hashes import matches
from fsbench.data.sources.layouts import LAYOUTS
from fsbench.data.sources.offline import GENERATORS, bundled
from fsbench.data.table import Table


def fetch_table(entry: Entry) -> Table:
    if (table := read_cached(entry.cache_name)) is None:
        table = _obtain(entry)
        write_cached(entry.cache_name, table)
    return table


def _obtain(entry: Entry) -> Table:
    service, _, key = entry.source.partition(":")
    if service == "bundled":
        return bundled(key)
    if service == "generated" and entry.shape:
        return GENERATORS[key](entry.shape)
    mirror = os.environ.get("FSBENCH_MIRROR")
    folders = [Path(folder).expanduser() for folder in (mirror, *entry.folders) if folder]
    log.info("Fetching %s", entry.name)
    with tempfile.TemporaryDirectory() as scratch:
        paths = [
            _find(file, folders) or download(file.urls, Path(scratch, file.name), file.hashes)
            for file in entry.files
        ]
        return LAYOUTS[entry.reader](paths)


def _find(file: SourceFile, folders: Sequence[Path]) -> Path | None:
    found = (path for folder in folders for path in sorted(folder.rglob(file.name)))
    return next((path for path in found if matches(path, file.hashes)), None)
