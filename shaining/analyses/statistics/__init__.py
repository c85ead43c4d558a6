"""Intervals and tests, which say how far the Shapley values of a study can be trusted."""
