"""The selectors that fit a linear model."""
