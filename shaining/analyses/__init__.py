"""What a study says: its Shapley values, their summaries, and how far these can be trusted."""

from shaining.analyses.catalogue import ANALYSES, Analysis
from shaining.analyses.pages import Page
from shaining.analyses.query import Filters, Query
from shaining.analyses.results import Results

__all__ = ["ANALYSES", "Analysis", "Filters", "Page", "Query", "Results"]
