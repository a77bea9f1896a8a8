"""Plain functions that fit layers."""
