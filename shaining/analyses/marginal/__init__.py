"""Marginal attribution: what a feature does to a metric while the other features are held equal."""
