"""Data sets: the catalogue, downloads, file readers and exports.

Readers import pandas, SciPy and the like where they use them, so a cached set loads without.
"""

from fsbench.data.dataset import Dataset, ReadOptions
from fsbench.data.loading import load

__all__ = ["Dataset", "ReadOptions", "load"]
