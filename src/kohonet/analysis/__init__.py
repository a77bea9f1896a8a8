"""Comparisons and explanations, as data frames."""
