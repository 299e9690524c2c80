"""Making sure that a worker runs a user's own method as the driver has it.

A fit is stored under a hash of the driver's files, and a worker may outlive many edits of them.
"""

import sys
from dataclasses import dataclass
from importlib import invalidate_caches
from pathlib import Path
from typing import Self

from fsbench.core.errors import InputError
from fsbench.core.seeds import digest_files

INSTALLED = {"site-packages", "dist-packages"}

_imported: dict[str, set[str]] = {}  # on a worker: the digests that each method was imported from


@dataclass(frozen=True)
class Sources:
    method: str
    digests: set[str]
    editable: set[str]  # top-level modules and packages
    in_working_folder: list[Path]

    @classmethod
    def of(cls, method: str) -> Self:
        from fsbench.selectors.foreign import import_class, source_modules  # loads scikit-learn

        modules = source_modules(import_class(method))
        loose = (module for file, module in modules.items() if INSTALLED.isdisjoint(file.parts))
        return cls(
            method,
            {digest_files([file]) for file in modules},
            {module.__name__.partition(".")[0] for module in loose} - {"fsbench"},
            [file for file in modules if file.parent == Path.cwd()],
        )

    def import_on(self, worker: str) -> None:
        if _imported.get(self.method) == self.digests:
            return
        for name in [name for name in sys.modules if name.partition(".")[0] in self.editable]:
            del sys.modules[name]
        invalidate_caches()
        _imported[self.method] = Sources.of(self.method).digests
        if _imported[self.method] != self.digests:
            raise InputError(
                f"The worker {worker} has another version of {self.method}; install the same on "
                "both."
            )
