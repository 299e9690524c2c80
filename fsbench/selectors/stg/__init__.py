"""Stochastic gates."""
