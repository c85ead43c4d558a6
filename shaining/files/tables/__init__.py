"""Tables as users save them (CSV, xlsx, Parquet, DataFrames), read the same way for logs and utilities."""
