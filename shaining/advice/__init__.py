"""Advice for one log: a search over miners, their parameters and masks."""
