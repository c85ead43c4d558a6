"""A study's measurements as games: their utilities and Shapley values under a baseline."""
