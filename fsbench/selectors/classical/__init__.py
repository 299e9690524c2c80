"""The selectors that train no network."""
