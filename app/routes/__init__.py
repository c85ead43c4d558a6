"""The HTTP API. Routes only translate: the work is in `actions` and `results`."""
