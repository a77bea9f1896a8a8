"""What the estimators see: a table in memory, its columns' names, and a stream of frames."""
