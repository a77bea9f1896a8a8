"""Data files to data frames, and answers to files."""
