"""Data sets: the catalogue, downloads, file readers and exports.

Readers import SciPy, openpyxl and the like only when a file needs them, so a cached set loads
with NumPy alone.
"""

from fsbench.data.dataset import Dataset, ReadOptions
from fsbench.data.export import check_export, export_table
from fsbench.data.hazards import hazards
from fsbench.data.inspection import catalogue_rows, describe, fetch_row, summary
from fsbench.data.loading import fetch, load

__all__ = [
    "Dataset",
    "ReadOptions",
    "catalogue_rows",
    "check_export",
    "describe",
    "export_table",
    "fetch",
    "fetch_row",
    "hazards",
    "load",
    "summary",
]
