"""Writing a study's report, unless the one on disk was made from the same results."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fsbench import __version__
from fsbench.core.errors import RunError
from fsbench.core.files import runs_folder, write_file
from fsbench.core.seeds import digest, digest_files
from fsbench.study.results import Results

SOURCE_SUFFIXES = (".py", ".toml", ".jinja")


@dataclass(frozen=True)
class Written:
    files: list[Path]
    verdict: list[str]  # paragraphs, not wrapped
    terminal: list[str]  # the main tables, as lines of at most 80 columns


class Stamp:
    """Kept in the store, so that the folder of results holds nothing but results."""

    def __init__(self, results: Results, out: Path, command: str) -> None:
        sources = sorted(Path(__file__).parent.rglob("*"))
        code = digest_files(path for path in sources if path.suffix in SOURCE_SUFFIXES)
        self.inputs = digest(results.digest, results.layout, command, __version__, code)
        self.out = out
        self.path = runs_folder() / "reports" / f"{digest(str(out.resolve()), results.name)}.json"

    def recall(self) -> Written | None:
        """What was written from the same inputs, if every file is still as it was."""
        with suppress(OSError, ValueError, LookupError, TypeError):  # absent or damaged
            saved = json.loads(self.path.read_bytes())
            files = {self.out / name: content for name, content in dict(saved["files"]).items()}
            if saved["inputs"] == self.inputs and all(_hash(f) == files[f] for f in files):
                return Written(list(files), saved["verdict"], saved["terminal"])
        return None

    def save(self, written: Written) -> None:
        # A store that cannot be written to costs time on the next call, and no result.
        with suppress(RunError, OSError):
            saved = {
                "inputs": self.inputs,
                "files": {str(path.relative_to(self.out)): _hash(path) for path in written.files},
                "verdict": written.verdict,
                "terminal": written.terminal,
            }
            write_file(self.path, json.dumps(saved))


def _hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def write_report(results: Results, out: Path, command: str) -> Written:
    """Write NAME.csv, .md, .tex and .html in `out`, and the figures in `out`/NAME.

    `command` is the command line that rebuilds the report.
    """
    stamp = Stamp(results, out, command)
    if current := stamp.recall():
        return current
    from fsbench.report.files import build_report  # here, since matplotlib loads slowly

    written = Written(*build_report(results, out, command))
    stamp.save(written)
    return written
