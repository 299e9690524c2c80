"""Writing a study's report, unless the one on disk is current."""

from pathlib import Path

from fsbench.report.stamp import Stamp, Written
from fsbench.study.results import Results


def write_report(results: Results, out: Path, command: str) -> Written:
    """Write NAME.csv, .md, .tex and .html in `out`, and the figures in `out`/NAME.

    `command` is the command line that rebuilds the report.
    """
    stamp = Stamp(results, out, command)
    if results.digest and (current := stamp.recall()):
        return current
    from fsbench.report.files import build_report  # here, since matplotlib loads slowly

    written = build_report(results, out, command)
    stamp.save(written)
    return written
