"""Remembering what files were made from, so that unchanged ones are not made again."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from fsbench import __version__
from fsbench.core.errors import RunError
from fsbench.core.files import runs_folder, write_file
from fsbench.core.seeds import digest, digest_files

SOURCE_SUFFIXES = (".py", ".toml", ".jinja")


@cache
def _code() -> str:
    package = Path(__file__).parents[1]
    sources = sorted(
        path for part in ("report", "analysis") for path in (package / part).rglob("*")
    )
    return digest(__version__, digest_files(p for p in sources if p.suffix in SOURCE_SUFFIXES))


class Stamp:
    """Kept in the store, so that the folder of results holds nothing but results."""

    def __init__(self, name: Path, inputs: object, folder: Path) -> None:
        self.inputs, self.folder = digest(inputs, _code()), folder
        self.path = runs_folder() / "reports" / f"{digest(str(name.resolve()))}.json"

    def recall(self) -> dict[str, Any] | None:
        """What was saved from the same inputs, if every file is still as it was."""
        with suppress(OSError, ValueError, LookupError, TypeError):  # absent or damaged
            saved = json.loads(self.path.read_bytes())
            files = {self.folder / name: content for name, content in dict(saved["files"]).items()}
            if saved.pop("inputs") == self.inputs and all(_hash(f) == files[f] for f in files):
                return saved | {"files": list(files)}
        return None

    def save(self, files: Iterable[Path], **more: Any) -> None:
        # A store that cannot be written to costs time on the next call, and no result.
        with suppress(RunError, OSError):
            hashes = {str(path.relative_to(self.folder)): _hash(path) for path in files}
            write_file(self.path, json.dumps({"inputs": self.inputs, "files": hashes} | more))


def _hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
