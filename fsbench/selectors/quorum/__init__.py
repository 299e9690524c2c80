"""A panel with a false-discovery rate, from the votes of subsamples."""
