"""Cells and their keys, tuning, and running a study locally or on a cluster."""
