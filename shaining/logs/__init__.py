"""Event logs: the compact type, and the files that it is read from and written to."""

from shaining.logs.log import Log

__all__ = ["Log"]
