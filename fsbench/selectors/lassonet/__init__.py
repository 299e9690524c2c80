"""LassoNet."""
