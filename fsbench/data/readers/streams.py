"""Opening a text file that may be compressed."""

import bz2
import gzip
import io
import lzma
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from fsbench.core.memory import available_memory, require_memory
from fsbench.data.readers.limits import TOO_LARGE

DECOMPRESSORS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")
BYTES_PER_BYTE_OF_A_LINE = 30  # a line's cells, as Python strings


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as raw:
        yield _decompressed(raw)


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    with open_bytes(path) as file, io.TextIOWrapper(file, "utf-8-sig", newline="") as text:
        yield text


def count_lines(path: Path) -> int:
    """At least the number of lines. Gives up on a file once its start alone cannot fit."""
    lines, size = 1, 0
    with path.open("rb") as raw:
        file = _decompressed(raw)
        while chunk := file.read(1 << 24):
            lines += chunk.count(b"\n")
            if b"\r" in chunk:
                lines += chunk.count(b"\r") - chunk.count(b"\r\n")
            size += len(chunk)
            if size > available_memory():
                whole = size * path.stat().st_size / raw.tell()
                require_memory(whole, f"Reading {path.name}", TOO_LARGE)
    require_memory(BYTES_PER_BYTE_OF_A_LINE * size / lines, f"Reading {path.name}", TOO_LARGE)
    return lines


def _decompressed(raw: IO[bytes]) -> IO[bytes]:
    start = raw.read(8)
    raw.seek(0)
    return next((use(raw) for magic, use in DECOMPRESSORS.items() if start.startswith(magic)), raw)
