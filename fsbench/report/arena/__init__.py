"""The arena's report."""
