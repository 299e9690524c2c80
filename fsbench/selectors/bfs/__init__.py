"""BFS and its four baselines."""
