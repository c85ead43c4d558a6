"""What studies say. Workers hold the studies; the process that answers holds only their summaries."""
