"""The model that `discover` hands on: its file, its fit, and applying it to new samples."""
