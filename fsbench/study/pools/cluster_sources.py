"""Making sure that a worker runs a user's own method as the driver has it.

A fit is stored under a hash of the driver's files, and a worker may outlive many edits of them.
"""

import sys
from dataclasses import dataclass
from importlib import invalidate_caches
from pathlib import Path
from typing import Self

from fsbench.core.errors import InputError
from fsbench.core.files import write_file
from fsbench.core.plugins import Plugin, searched
from fsbench.core.seeds import digest, digest_files
from fsbench.core.sources import is_editable

_imported: dict[str, set[str]] = {}  # on a worker: the digests that each method was imported from


@dataclass(frozen=True)
class Sources:
    name: str
    digests: set[str]
    editable: set[str]  # top-level modules and packages
    carried: dict[str, bytes]  # the files under the working folder or the study's, by path

    @classmethod
    def of(cls, plugin: Plugin) -> Self:
        loose = list(filter(is_editable, plugin.files))
        names = {
            n for n, m in sys.modules.items() if Path(getattr(m, "__file__", None) or "") in loose
        }
        carried = {
            str(file.relative_to(root)): file.read_bytes()
            for root in sorted(searched)
            for file in loose
            if file.is_relative_to(root)
        }
        tops = {name.partition(".")[0] for name in (*names, *(Path(p).parts[0] for p in carried))}
        return cls(plugin.name, {digest_files([file]) for file in plugin.files}, tops, carried)

    def import_on(self, worker: str, scratch: Path) -> None:
        """Workers share no disk with the driver."""
        if _imported.get(self.name) == self.digests:
            return
        folder = scratch / f"fsbench-{digest(sorted(self.digests))}"
        for name, content in self.carried.items():
            if not (folder / name).exists():
                write_file(folder / name, content)
        sys.path.insert(0, str(folder))
        for name in [name for name in sys.modules if name.partition(".")[0] in self.editable]:
            del sys.modules[name]
        invalidate_caches()
        _imported[self.name] = Sources.of(Plugin(self.name)).digests
        if _imported[self.name] != self.digests:
            raise InputError(
                f"The worker {worker} has another version of {self.name}; install the same on both."
            )
