"""Numba kernels: arrays in, the caller's buffers out. No validation, no objects."""
