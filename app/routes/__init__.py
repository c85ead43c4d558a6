"""The HTTP API. Routes only translate: the work is in the library, the jobs and the storage."""
