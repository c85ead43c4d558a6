"""What a study is: its spec, its sample of logs, and its measurements."""
