"""The processes that do the heavy work of jobs and requests, so that the one that answers does none."""
