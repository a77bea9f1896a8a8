"""The scikit-learn classes: they validate, call training, and hold the layers."""
