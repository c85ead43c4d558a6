"""Running miners and metrics on logs in worker processes, under limits."""
