"""Writing a study's report, unless the one on disk was made from the same results."""

from dataclasses import dataclass
from pathlib import Path

from fsbench.report.stamp import Stamp
from fsbench.study.results import Results


@dataclass(frozen=True)
class Written:
    files: list[Path]
    verdict: list[str]  # as lines of at most 80 columns
    terminal: list[str]  # the main tables, likewise


def write_report(results: Results, out: Path, command: str) -> Written:
    """Write NAME.csv, .md, .tex and .html in `out`, and the figures and tables in `out`/NAME.

    `command` is the command line that rebuilds the report.
    """
    stamp = Stamp(out / results.name, [results.digest, command], out)
    if current := stamp.recall():
        return Written(**current)
    from fsbench.report.files import build_report  # here, since matplotlib loads slowly

    written = Written(*build_report(results, out, command))
    stamp.save(**vars(written))
    return written
