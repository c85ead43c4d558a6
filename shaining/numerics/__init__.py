"""Arrays, compiled kernels and linear programs."""
