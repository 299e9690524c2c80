"""`python -m benchmarks [PART…]` measures; docs/performance.md holds the figures."""
