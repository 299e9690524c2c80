"""A folder for each neural method, and one for the rest; `registry` is the table of their names."""
