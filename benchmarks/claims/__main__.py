"""Write the two pages of claims from the CSV files of a folder."""

import argparse
from pathlib import Path

from benchmarks.claims import bfs, sabce

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks claims", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("results"))
    folder = parser.parse_args().folder
    (folder / "sabce-claims.md").write_text(sabce.page(folder))
    (folder / "bfs-claims.md").write_text(bfs.page(folder))
