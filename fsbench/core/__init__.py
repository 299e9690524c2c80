"""Errors, seeds, splitting, preprocessing and metrics. Imports neither torch nor scikit-learn."""
