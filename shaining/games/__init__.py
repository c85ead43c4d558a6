"""Coalitions of players, and their Shapley values."""
