"""What the service keeps: one SQLite database in the data directory."""
