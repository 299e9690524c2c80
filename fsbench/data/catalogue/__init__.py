"""The data sets that fsbench knows by name, and where they come from."""
