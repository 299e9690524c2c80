"""SCAE and FsNet."""
