"""Records on disk: one immutable HDF5 file each."""

from fsbench.store.files import Kind, Record, Store

__all__ = ["Kind", "Record", "Store"]
