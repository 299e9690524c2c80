"""Where the sets of the catalogue come from."""
