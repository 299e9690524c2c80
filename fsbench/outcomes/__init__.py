"""Each kind of outcome, with its metrics."""
