"""A study in words for a paper: its tables as LaTeX, and a paragraph on its method."""
