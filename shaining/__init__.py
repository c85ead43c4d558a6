"""Which characteristics of an event log make a discovery algorithm do well or badly."""

__version__ = "0.1.0"
