"""Gradient descent on any chain of layers."""
