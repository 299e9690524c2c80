"""Data sets: the catalogue, file readers and exports. Each reader imports its own library."""
