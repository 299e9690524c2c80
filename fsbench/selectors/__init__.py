"""One file for each method; `names` is the table of their names."""
