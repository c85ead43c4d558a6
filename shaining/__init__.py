"""Which characteristics of an event log make a discovery algorithm do well or badly."""

import lazy_loader

__version__ = "0.1.0"

# `__init__.pyi` lists the names. Each is imported on first use, so that importing the package is instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
