"""What a study expects of a log that it has not measured."""
