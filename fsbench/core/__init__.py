"""Errors, files, seeds and text. Imports neither torch nor scikit-learn."""
