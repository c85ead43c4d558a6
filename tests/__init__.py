"""A regular package, since autorank installs its own `tests`, which would otherwise come first."""
