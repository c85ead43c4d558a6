"""What a study says: its Shapley values, their summaries, and how far these can be trusted."""

from shaining.analyses.query import Filters, Query
from shaining.analyses.study_tables import StudyTables
from shaining.analyses.tables.catalogue import ANALYSES, Analysis
from shaining.analyses.tables.pages import Page

__all__ = ["ANALYSES", "Analysis", "Filters", "Page", "Query", "StudyTables"]
