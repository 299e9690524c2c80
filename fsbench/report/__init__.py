"""Prose, tables, figures and the HTML page. Imports nothing, to keep commands quick."""
