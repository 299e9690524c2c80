"""Numbers about results: intervals, tests, stability and consensus. No prose."""
